// The whole lab, for either host. It draws the views that Python sends, and sends back intents.

/** @import { Scene } from "./drawing.js" */
/** @import { Intent, Mode, Reply, View } from "./view.js" */
import { Board } from "./board.js";
import {
  INFINITE,
  button,
  cellName,
  fill,
  fit,
  fixed,
  h,
  icon,
  segments,
  signed,
  write,
} from "./dom.js";
import { editor } from "./editor.js";
import { header } from "./header.js";
import { learning, standing } from "./learning.js";
import { Link } from "./link.js";
import { planning, progress } from "./planning.js";
import { backup } from "./sums.js";
import { offerTakeaway } from "./takeaway.js";

const PATIENCE = 400; // Milliseconds without an answer before the page says that it is waiting.
const NOTICE_LASTS = 6000;

/**
 * @param {Element | ShadowRoot} parent
 * @param {{post: (intent: Intent) => void, isDark: () => boolean, waiting: string,
 *   keepTheme?: (isDark: boolean) => void}} host
 */
export function mount(parent, host) {
  /** @type {View} */
  let view;
  /** @type {Mode | undefined} The mode that the controls are laid out for. */
  let mode;
  /** @type {boolean | undefined} */
  let isDark;
  let notice = { text: "", kind: "", until: 0 };
  let [outage, frame] = ["", 0];
  const triangles = { build: false, plan: false, learn: true, drive: true };

  const current = () => view;
  const redraw = () => (frame ||= requestAnimationFrame(render));
  const link = new Link(host.post, redraw);
  /** @param {string} text */
  function tell(text, kind = "problem") {
    notice = { text, kind, until: performance.now() + NOTICE_LASTS };
    redraw();
  }

  const runButton = button("Run", "run", runOrStop, "primary wide");
  const edit = editor(link, current, tell);
  const plan = planning(link, current, runButton);
  const learn = learning(link, current, runButton);
  const top = header(link, current, tell, () => {
    isDark = root.dataset.theme !== "dark";
    host.keepTheme?.(isDark);
    redraw();
  });
  const shown = segments(
    "Numbers",
    [
      ["values", "Values"],
      ["q", "q"],
    ],
    (value) => {
      triangles[view.mode] = value === "q";
      redraw();
    },
    "segments numbers",
  );

  const boards = [0, 1, 2].map((place) => {
    /** @param {number} state @param {boolean} adding */
    function press(state, adding) {
      const turns = place === 0 && view.plan?.method === "policy-iteration" && edit.isSelecting();
      if (turns && state === view.cell) plan.turn(state);
      return edit.press(state, adding);
    }
    return new Board(press, () => view.mode !== "drive");
  });
  boards[0].stage.append(edit.handle);
  const [toolbar, status] = [h("div", "toolbar"), h("p", { className: "status", role: "status" })];
  const [table, details] = [
    h("div", "boards", ...boards.map((b) => b.element)),
    h("div", "details"),
  ];
  const sums = h("section", { className: "card backup", tabIndex: 0, ariaLabel: "Backup" });
  const aside = h("aside", {}, ...edit.panels, ...learn.pickers.map(({ form }) => form));
  const main = h("main", {}, toolbar, status, shown.element, table, details);
  const root = h(
    "div",
    { className: "lab starting", tabIndex: -1 },
    h("div", "frame", top.element, main, aside),
  );
  parent.append(root);

  function runOrStop() {
    if (link.isPlaying) link.stop();
    else if (view.mode === "plan") plan.run();
    else if (view.mode === "learn") learn.run();
    notice.until = 0;
  }

  // A menu or a slider that was used by pointer would otherwise keep the keys that drive and run.
  let isPointing = false;
  root.onpointerdown = () => (isPointing = true);
  const takeKeys = () => root.focus({ preventScroll: true });
  root.onchange = () => isPointing && mode === "drive" && takeKeys();

  root.addEventListener("change", () => (notice.until = 0), { capture: true });

  root.onkeydown = (event) => {
    isPointing = false;
    const { key, target } = event;
    if (!view || !(target instanceof Element) || target.closest("dialog")) return;
    const isText = target.matches("input:not([type=range])");
    if (key === "Escape") return link.stop();
    if (event.ctrlKey || event.metaKey) {
      if (isText || !/^[zy]$/i.test(key)) return;
      link.send({ do: key === "y" || event.shiftKey ? "redo" : "undo" });
    } else if (event.altKey || isText || target.matches("select")) return;
    else if (key === " " && !target.matches("button, summary")) runOrStop();
    else if (view.mode !== "drive" || target.matches("input") || !learn.drive(event)) return;
    event.preventDefault();
    event.stopPropagation();
  };

  /** Put the controls of the view's mode in place. */
  function layOut() {
    root.dataset.mode = mode = view.mode;
    const controls = {
      build: [],
      plan: plan.controls,
      learn: learn.controls,
      drive: learn.driving,
    };
    fill(toolbar, ...controls[mode]);
    fill(details, ...(view.runs ? learn.cards : [sums]));
    for (const { form } of learn.pickers) form.hidden = true;
    if (mode === "drive" || isPointing) takeKeys();
  }

  function showStatus() {
    const now = performance.now();
    const fault = view?.runs?.find((run) => run.fault)?.fault;
    const candidates = [
      [outage, "problem"],
      [(!view || now - link.waitingSince > PATIENCE) && host.waiting, "busy"],
      [now < notice.until && notice.text, notice.kind],
      [fault || (view?.mode !== "drive" && view?.messages.join(" ")), "problem"],
      [
        view?.runs?.some((run) => run.compiling) &&
          link.isPlaying &&
          "Compiling for full speed. Until then it learns in plain Python.",
        "busy",
      ],
      [view && hint(view), "hint"],
    ];
    const [text, kind] = candidates.find(([text]) => text) ?? [];
    write(status, (status.title = String(text)));
    status.className = `status ${kind}`;
  }

  function render() {
    frame = 0;
    root.dataset.theme = theme();
    showStatus();
    if (!view) return;
    root.classList.remove("starting");
    if (view.mode !== mode) layOut();
    const label = link.isPlaying ? "Stop" : "Run";
    if (runButton.title !== label) {
      fill(runButton, icon(link.isPlaying ? "stop" : "run"), h("span", {}, label));
      runButton.ariaLabel = runButton.title = label;
    }
    top.show(view);
    edit.show(view);
    shown.show(triangles[view.mode] ? "q" : "values");
    shown.element.hidden = view.runs?.every((run) => !run.layer.q) ?? false;
    if (view.plan) plan.show(view, view.plan);
    if (view.runs) learn.show(view, view.runs);
    else fill(sums, ...backup(view));
    showBoards();
    if (!view.runs) fit(sums);
  }

  function showBoards() {
    const all = scenes(
      view,
      triangles[view.mode] && !shown.element.hidden,
      learn.pickers.map(({ title }) => title),
    );
    // A lone map that is not wide has more room with the backup beside it than below it.
    const spare =
      (main.clientWidth - 400) / (main.clientHeight - 290) - view.world.width / view.world.height;
    main.classList.toggle("beside", view.mode === "build" && main.clientWidth > 900 && spare > 0.3);
    // Side by side or one above another, whichever gives the larger cells.
    const [count, { width, height }] = [all.length, view.world];
    /** @param {number} columns */
    const cell = (columns) =>
      Math.min(
        (table.clientWidth / columns - 60) / width,
        (table.clientHeight / Math.ceil(count / columns) - 80) / height,
      );
    const columns = [count, Math.min(2, count), 1].reduce((best, n) =>
      cell(n) > cell(best) ? n : best,
    );
    table.style.setProperty("--columns", `${columns}`);
    table.classList.toggle("odd", count % columns > 0);
    boards.forEach(({ element, title, summary }, place) => {
      element.hidden = place >= count;
      const [heading, words] = all[place] ?? ["", ""];
      if (typeof heading === "string") write(title, heading);
      else if (title.firstChild !== heading) fill(title, heading);
      write(summary, words);
    });
    all.forEach(([, , scene], place) => boards[place].show(scene));
  }

  const theme = () => ((isDark ?? host.isDark()) ? "dark" : "light");
  const timer = setInterval(() => (root.dataset.theme === theme() ? showStatus() : redraw()), 200);
  const observer = new ResizeObserver(redraw);
  observer.observe(table);
  redraw();

  return {
    root,
    /** Ask for the view. */
    look: () => link.send({ do: "look" }, "look"),
    /** @param {Reply} reply */
    receive(reply) {
      const [before, after] = [view, reply.view].map((v) => JSON.stringify([v?.mode, v?.world]));
      if (before !== after) notice.until = 0;
      [view, outage] = [reply.view, ""];
      link.receive(reply);
      if (reply.error) tell(reply.error);
      if (reply.note) tell(reply.note, "note");
      if (reply.takeaway) offerTakeaway(root, reply.takeaway);
      redraw();
    },
    /** Python cannot be reached. @param {string} message */
    lose(message) {
      outage = message;
      link.drop();
    },
    close() {
      link.drop();
      clearInterval(timer);
      observer.disconnect();
    },
  };
}

/**
 * The title, summary and scene of each board. The exact answer is last.
 * @param {View} view @param {boolean} triangles @param {HTMLElement[]} titles Of the agents.
 * @returns {[string | HTMLElement, string, Scene][]}
 */
function scenes({ world, exact, plan, runs, backup, cell }, triangles, titles) {
  const sizes = (exact.values ?? plan?.layer.values ?? runs?.[0].layer.values ?? []).flatMap(
    (value, state) =>
      value === null || Math.abs(value) >= INFINITE || world.kinds[state] === "exit"
        ? []
        : Math.abs(value),
  );
  const common = {
    world,
    triangles,
    scale: Math.max(...sizes, 0) || 1,
    chosen: cell ?? backup?.state,
  };
  const start = exact.start == null ? "" : `the start is worth ${fixed(exact.start)}`;
  const name = runs?.[0].predicts ? "Exact values of its policy" : "Exact answer";
  /** @type {ReturnType<typeof scenes>} */
  const all = (runs ?? []).map((run, slot) => {
    const agent = {
      at: run.at,
      scouted: run.scouted,
      updated: run.update?.step,
      colour: `agent-${slot}`,
    };
    return [titles[slot], standing(run), { ...common, layer: run.layer, agent }];
  });
  if (plan) {
    const [title, summary] = progress(plan);
    all.push([title, summary, { ...common, layer: plan.layer, outlined: plan.changed }]);
  }
  return [...all, [name, exact.values ? start : "there is none", { ...common, layer: exact }]];
}

/** What can be done next. @param {View} view */
function hint({ mode, world, plan, runs = [], cell, exact, messages }) {
  if (mode === "build")
    return "Pick a tool, then click or drag on the map. With Select, drag the start, exits and walls.";
  if (plan?.method === "value-iteration")
    return "Each sweep backs up every cell from the values before it. Select a cell to see its sums.";
  if (plan)
    return "Select a cell, and click it again to turn its arrow. Then evaluate and improve in turn.";
  const [{ at, step, total, layer }] = runs;
  if (mode === "drive") {
    const stranger = runs.find((run) => !run.drivable);
    const diagonals = world.actions.length > 4 ? ", or Q, E, Z and C" : "";
    if (stranger)
      return `${stranger.title} learns only from actions that it chose. Choose another agent to drive.`;
    if (!step)
      return [
        ...messages,
        `Drive with the arrow keys${diagonals}. The agent learns from your moves.`,
      ].join(" ");
    if (step.terminated)
      return `The episode ended with a return of ${signed(total ?? 0)}. Move to start another.`;
    if (world.kinds[at ?? -1] === "exit")
      return "You are on an exit. Any move collects its reward.";
    return `The return so far is ${signed(total ?? 0)}.`;
  }
  if (cell === null || ["wall", "cliff"].includes(world.kinds[cell])) {
    if (runs[0].predicts) return "The agent follows a fixed policy, and estimates its values.";
    const scout = runs.some((run) => run.scouts) ? " ○ is a scout, trying rare moves." : "";
    return `The gap is the return that its policy loses from the start. ✕ is a wrong action.${scout}`;
  }
  const pairs = layer.q
    ? world.actions.map(
        ({ arrow }, a) => `${arrow} ${fixed(layer.q?.[cell][a])} / ${fixed(exact.q?.[cell][a])}`,
      )
    : [`${fixed(layer.values?.[cell])} / ${fixed(exact.values?.[cell])}`];
  return `Learned / exact at ${cellName(world, cell)}:\u2003${pairs.join("\u2003")}`;
}
