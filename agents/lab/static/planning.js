// The controls that step through value iteration and policy iteration.

/** @import { Link } from "./link.js" */
/** @import { Plan, View } from "./view.js" */
import { brief, button, counted, fill, h, segments, write } from "./dom.js";

const LABELS = { sweep: "Sweep", evaluate: "Evaluate", improve: "Improve" };

/** @param {Link} link @param {() => View} current @param {HTMLElement} runButton */
export function planning(link, current, runButton) {
  const methods = segments(
    "Method",
    [
      ["value-iteration", "Value iteration"],
      ["policy-iteration", "Policy iteration"],
    ],
    (method) => method === current().plan?.method || link.instead({ do: "plan", method }),
  );
  const step = button("Sweep", "step", () => link.instead({ do: "iterate" }), "wide");
  const reset = button("Reset", "reset", () =>
    link.instead({ do: "plan", method: current().plan?.method }),
  );
  const everywhere = h("div", { className: "segments", role: "group", ariaLabel: "Policy" });
  const setAll = h("div", "labelled", "Set all", everywhere);

  function run() {
    const plan = () => /** @type {Plan} */ (current().plan);
    link.play(
      () => ({ do: "iterate" }),
      () => (plan().next === "sweep" ? 2500 / (5 + plan().count) : 800),
    );
  }

  /** Turn a cell's arrow to the next action. @param {number} state */
  function turn(state) {
    const { plan, world } = current();
    const action = (Math.log2(plan?.layer.arrows?.[state] ?? 1) + 1) % world.actions.length;
    link.instead({ do: "direct", states: [state], action });
  }

  /** @param {View} view @param {Plan} plan */
  function show({ world }, plan) {
    methods.show(plan.method);
    write(
      /** @type {Element} */ (step.lastChild),
      (step.ariaLabel = step.title = LABELS[plan.next]),
    );
    setAll.hidden = plan.method !== "policy-iteration";
    if (everywhere.childElementCount === world.actions.length) return;
    const buttons = world.actions.map(({ name, arrow }, action) => {
      const onclick = () =>
        link.instead({ do: "direct", states: [...current().world.kinds.keys()], action });
      return h("button", { ariaLabel: `All ${name}`, onclick }, arrow);
    });
    fill(everywhere, ...buttons);
  }

  return { controls: [runButton, step, reset, methods.element, setAll], run, turn, show };
}

/** A board's title, and how far the method has come. @param {Plan} plan */
export function progress({ method, count, done, next, change, distance, changed = [] }) {
  if (method === "value-iteration") {
    const parts = [
      change != null && `largest change ${brief(change, 2)}`,
      distance != null && `error ${brief(distance, 2)}`,
    ];
    return [
      count ? `After ${counted(count, "sweep")}` : "Before any sweep",
      done ? "settled" : parts.filter(Boolean).join(" · "),
    ];
  }
  if (done) return [`Policy ${count}`, "no arrow changes, so it stops here"];
  if (next === "improve") return [`Policy ${count}`, "evaluated"];
  return [
    `Policy ${count + 1}`,
    count
      ? `${counted(changed.length, "arrow")} changed; values are of policy ${count}`
      : "not yet evaluated",
  ];
}
