// The controls that choose, tune, train and drive agents.

/** @import { Link } from "./link.js" */
/** @import { Field, Run, View } from "./view.js" */
import { ARROWS } from "./board.js";
import { drawCurves } from "./curve.js";
import {
  brief,
  button,
  compact,
  counted,
  fill,
  fit,
  h,
  offer,
  segments,
  typed,
  write,
} from "./dom.js";
import { update } from "./sums.js";

const FASTEST = 1e9;
const PACES = [1, 2, 4, 10, 30, 100, 1e3, 1e4, 1e5, 1e6, FASTEST]; // Steps a second.
/** @type {Record<string, number[]>} */
const KEYS = { ...ARROWS, q: [-1, 1], e: [1, 1], z: [-1, -1], c: [1, -1], s: [0, 0] };

/** @param {Link} link @param {() => View} current @param {HTMLElement} runButton */
export function learning(link, current, runButton) {
  const runs = () => current().runs ?? [];

  const range = h("input", {
    type: "range",
    max: `${PACES.length - 1}`,
    value: "3",
    ariaLabel: "Pace",
  });
  const paceText = h("output");
  const pace = () => PACES[range.valueAsNumber];
  range.oninput = link.changed;

  /** @param {number[]} [episodes] The count of episodes at which each agent stops. */
  function run(episodes) {
    link.play(
      (seconds) => {
        const steps = Math.max(1, Math.round(pace() * Math.min(seconds || 0.02, 0.1)));
        return { do: "advance", steps: pace() <= 30 ? 1 : steps, episodes };
      },
      () => (pace() === FASTEST ? 0 : Math.max(30, 1000 / pace())),
    );
  }

  const reset = () => button("Reset", "reset", () => link.instead({ do: "reset" }));
  const rival = () => (runs()[0].agent === "sarsa" ? "q-learning" : "sarsa");
  const race = button("Race", "plus", () =>
    link.instead({ do: "choose", slot: 1, agent: rival() }),
  );
  const controls = [
    runButton,
    button("Step", "step", () => link.instead({ do: "advance", steps: 1 })),
    button("Episode", "episode", () => run(runs().map((each) => each.episodes + 1))),
    reset(),
    h("label", "pace", range, paceText),
    race,
  ];
  const pad = h("div", { className: "segments pad", role: "group", ariaLabel: "Moves" });

  const pickers = [0, 1].map((slot) => {
    const menu = h("select", { ariaLabel: slot ? "Rival" : "Agent" });
    menu.onchange = () => link.instead({ do: "choose", slot, agent: menu.value });
    const leave =
      slot > 0 &&
      button(
        "End the race",
        "close",
        () => link.instead({ do: "choose", slot, agent: null }),
        "bare",
      );
    const form = h("section", "settings");
    return { menu, form, title: h("div", "picker", h("i", `key agent-${slot}`), menu, leave) };
  });

  /** @param {Field} field @param {number} slot */
  function input({ name, text, help, given, choices }, slot) {
    /** @param {unknown} value */
    async function tune(value) {
      const reply = await link.send({ do: "tune", slot, name, value });
      if (reply?.error) pickers[slot].form.dataset.key = ""; // Show again what is in force.
    }
    /** @param {HTMLElement} control */
    const row = (control) =>
      h("label", { className: "row", title: help }, name.replaceAll("_", " "), control);
    if (choices.length) {
      const menu = h("select", { name, onchange: () => tune(choices[menu.selectedIndex] ?? null) });
      const words = choices.map((choice) =>
        choice === true ? "on" : choice === false ? "off" : choice,
      );
      const shown = { True: "on", False: "off" }[text] ?? text;
      if (!words.includes(shown)) words.push(shown || "none");
      else if (given) words.push("default");
      fill(menu, ...words.map((word) => h("option", {}, word)));
      menu.value = shown || "none";
      return row(menu);
    }
    const placeholder = text || "none";
    const box = h("input", {
      name,
      value: given ? text : "",
      placeholder,
      autocomplete: "off",
    });
    box.onchange = () =>
      tune(Number.isFinite(typed(box.value)) ? typed(box.value) : box.value.trim() || null);
    return row(box);
  }

  /** @param {HTMLElement} form @param {Run} run @param {number} slot */
  function showForm(form, { title, fields }, slot) {
    const key = JSON.stringify([title, fields]);
    if (form.dataset.key === key) return;
    form.dataset.key = key;
    const focused = form.querySelector(":focus")?.getAttribute("name");
    form.querySelectorAll("input").forEach((box) => (box.onchange = null)); // Removal would fire it.
    /** @param {boolean} folded */
    const rows = (folded) => fields.filter((f) => f.folded === folded).map((f) => input(f, slot));
    const open = form.querySelector("details")?.open ?? false;
    const more = h("details", { open }, h("summary", {}, "More settings"), ...rows(true));
    fill(form, h("h2", {}, h("i", `key agent-${slot}`), title), ...rows(false), more);
    for (const box of form.querySelectorAll("input, select")) {
      if (box instanceof HTMLElement && box.getAttribute("name") === focused) box.focus();
    }
  }

  let isLog = true;
  const canvas = h("canvas", { role: "img" });
  const [measure, tally, updates] = [
    h("span"),
    h("span", "rule tally"),
    h("section", "card updates"),
  ];
  const axis = segments(
    "Axes",
    [
      ["log", "log"],
      ["linear", "linear"],
    ],
    (value) => {
      isLog = value === "log";
      link.changed();
    },
    "segments small",
  );
  const chart = h(
    "section",
    "card chart",
    h("h2", {}, measure, tally, axis.element),
    h("div", "stage", canvas),
  );

  let sample = { steps: 0, time: 0, rate: 0 };
  /** Steps a second, as measured. @param {number} steps */
  function speed(steps) {
    const time = performance.now();
    if (!link.isPlaying) sample = { steps, time, rate: 0 };
    if (time - sample.time > 700)
      sample = { steps, time, rate: (1000 * (steps - sample.steps)) / (time - sample.time) };
    return sample.rate;
  }

  /** @param {View} view @param {Run[]} runs */
  function show({ world, agents = {} }, runs) {
    race.hidden = runs.length > 1;
    pickers.forEach(({ menu, form }, slot) => {
      form.hidden = slot >= runs.length;
      if (form.hidden) return;
      offer(menu, Object.entries(agents), runs[slot].agent);
      showForm(form, runs[slot], slot);
    });
    if (pad.childElementCount !== world.actions.length) {
      const moves = world.actions.map(({ name, arrow }, action) =>
        h(
          "button",
          { ariaLabel: `Move ${name}`, onclick: () => link.send({ do: "drive", action }) },
          arrow,
        ),
      );
      fill(pad, ...moves);
    }
    fill(updates, ...runs.map((run) => update(world, run, runs.length > 1)));
    fit(updates);
    const [{ steps, episodes }] = runs;
    const predictors = runs.filter((run) => run.predicts).length;
    write(
      measure,
      predictors === runs.length ? "Value error" : predictors ? "Gap, value error" : "Gap",
    );
    const finished = runs.length > 1 ? "" : `, ${counted(episodes, "episode")}`;
    write(tally, `after ${counted(steps, "step")}${finished}`);
    const rate = speed(steps) && pace() > 1000 ? sample.rate : pace();
    range.ariaValueText = rate === FASTEST ? "full speed" : `${compact(rate)} steps/s`;
    write(paceText, range.ariaValueText);
    canvas.ariaLabel = `${measure.textContent} by step, now ${runs.map((run) => brief(run.score)).join(" and ")}`;
    axis.show(isLog ? "log" : "linear");
    drawCurves(canvas, runs, isLog);
  }

  /** Whether the key was a move. @param {KeyboardEvent} event */
  function drive({ key, repeat }) {
    const action = current().world.actions.findIndex(({ move }) => `${move}` === `${KEYS[key]}`);
    if (action >= 0 && !(repeat && link.isPending("drive")))
      link.send({ do: "drive", action, gesture: Math.random() }, "drive");
    return action >= 0;
  }

  return { controls, driving: [pad, reset()], pickers, cards: [updates, chart], run, drive, show };
}

/** How well an agent is doing, in a few words. @param {Run} run */
export function standing({ predicts, score, steps, layer: { wrong, unseen } }) {
  const parts = [
    score !== null &&
      `${predicts ? "value error" : "gap"} ${brief(Math.abs(score) < 1e-9 ? 0 : score, 2)}`,
  ];
  if (wrong && steps)
    parts.push(
      wrong.length ? `✕ ${wrong.length} wrong` : "none wrong",
      !!unseen && `${unseen} unvisited`,
    );
  return parts.filter(Boolean).join(" · ");
}
