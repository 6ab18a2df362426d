// Arithmetic with the numbers filled in. Python has worked out every result.

/** @import { Run, Update, View, World } from "./view.js" */
import { brief, cellName, counted, fixed, h, signed } from "./dom.js";

/** A number that follows an operator. @param {number} x */
const operand = (x) => (brief(x).startsWith("−") ? `(${brief(x)})` : brief(x));

/** A number above what it stands for. @param {string} text @param {string} meaning */
const term = (text, meaning, className = "") =>
  h("span", `term ${className}`, h("b", {}, text), " ", h("small", {}, meaning), " ");

/** The Bellman backup of the chosen cell, from the values on the board. @param {View} view */
export function backup({ world, backup, plan, exact }) {
  if (!backup) {
    const lack = plan
      ? "Evaluate the policy to see a cell's backup."
      : "There are no values to back up.";
    const text = (plan?.layer ?? exact).values ? "Select a cell of floor to see its backup." : lack;
    return [h("h2", {}, "Backup"), h("p", "empty", text)];
  }
  const { state, sums } = backup;
  const isExit = world.kinds[state] === "exit";
  const taken = plan?.method === "policy-iteration" ? (plan.layer.arrows?.[state] ?? 0) : 0;
  const rows = sums.slice(0, isExit ? 1 : undefined).map(({ q, best, terms, more }, action) => {
    const parts = terms.map(({ chance, reward, state, value }, i) => {
      const future =
        value === null ? [] : [` + ${brief(world.gamma)} × `, h("b", {}, operand(value))];
      const place = h("small", {}, value === null ? "end" : cellName(world, state));
      return h(
        "span",
        "part",
        i ? " + " : " = ",
        `${brief(chance)} × [${brief(reward)}`,
        ...future,
        "]",
        place,
      );
    });
    const { arrow, name } = world.actions[action];
    const marks = isExit ? [] : [(taken >> action) & 1 && "policy", best && "best"];
    return h(
      "tr",
      best ? "best" : "",
      h("th", {}, isExit ? "any" : `${arrow} ${name}`),
      h("td", "result", fixed(q)),
      h("td", "sum", ...parts, more > 0 && ` + ${more} more`),
      h("td", "marks", ...marks.map((mark) => (mark ? h("span", "chip", mark) : null))),
    );
  });
  const occasion = plan?.next === "sweep" ? `, for sweep ${plan.count + 1}` : "";
  const rule = h("span", "rule", "q(s, a) = Σ P(s′) × [r + γ × u(s′)]");
  return [
    h("h2", {}, `Backup at ${cellName(world, state)}${occasion}`, rule),
    h("table", {}, h("tbody", {}, ...rows)),
  ];
}

/** @param {World} world @param {{state: number, action: number}} step */
const entry = (world, { state, action }) =>
  `${cellName(world, state)}, ${world.actions[action].name}`;

/** @param {string} name @param {(Node | string)[]} parts */
const line = (name, ...parts) => h("p", "line", h("span", "name", name), ...parts);

/** An agent's latest update. @param {World} world @param {Run} run @param {boolean} named */
export function update(world, run, named) {
  const { update, ascent } = run;
  const lines = update ? arithmetic(world, update, !!run.layer.q && !run.predicts) : [];
  if (ascent) {
    const [theta, chance] = [ascent.theta, ascent.chance].map((pair) =>
      pair.map((x) => brief(x, 4)).join(" → "),
    );
    lines.splice(0, lines.length - 1);
    lines.push(
      line(`π(${entry(world, ascent)})`, term(chance, "chance", "new"), "as", term(theta, "θ")),
    );
  }
  if (!lines.length) lines.push(h("p", "empty", whyNone(run)));
  const heading = h(
    "h2",
    {},
    named ? run.title : "Last update",
    h("span", "rule", story(world, run)),
  );
  return h("div", "update", heading, ...lines);
}

/** The step behind an update, in words. @param {World} world @param {Run} run */
function story(world, { update, step: latest, scouted }) {
  const step = update?.step ?? latest;
  if (!step) return "";
  const when = update?.age ? `${counted(update.age, "step")} ago: ` : "";
  const move = `${world.actions[step.action].name} at ${cellName(world, step.state)}`;
  const chosen = (update?.scouted ?? scouted) ? `the scout chose ${move}, which` : move;
  const reached = step.terminated ? "the end" : cellName(world, step.next_state);
  const what =
    step.reward === null
      ? `${move}, from memory`
      : `${chosen} led to ${reached} and paid ${signed(step.reward)}`;
  const others = update?.others ? `; ${counted(update.others, "more update")}` : "";
  return when + what + others;
}

/** @param {World} world @param {Update} update @param {boolean} isQ */
function arithmetic(world, { old, target, size, step, future, ofTwo, new: now }, isQ) {
  const name = isQ
    ? `${ofTwo ? "qᵢ" : "q"}(${entry(world, step)})`
    : `V${cellName(world, step.state)}`;
  const before = term(brief(old), ofTwo ? "one of two" : "old");
  const after = term(brief(now), "new", "new");
  if (target === null || size === null) return [line(name, "goes from", before, "to", after)];
  const aim = term(brief(target), "target");
  const error = ["× (", aim, "−", term(operand(old), "old"), ") ="];
  // A network, or a trace, does not move an estimate by just this much.
  const isPlain = Math.abs(old + size * (target - old) - now) <= 1e-9 * (1 + Math.abs(old));
  const change = isPlain
    ? line(name, "←", before, "+", term(brief(size), "step size"), ...error, after)
    : line(name, "goes from", before, "toward", aim, "to", after);
  if (step.terminated && target === step.reward)
    return [line("target", "=", term(brief(target), "reward"), "as nothing follows"), change];
  if (!future) return [change];
  const [kind, worth] = future;
  const there = cellName(world, step.next_state);
  const meaning = {
    max: `max q at ${there}`,
    next: `q(${there}, ${world.actions[step.next_action]?.name})`,
    mean: `expected q at ${there}`,
    value: `V${there}`,
    rest: ofTwo ? `the other q at ${there}` : "what follows",
  }[kind];
  const onward = [term(brief(world.gamma), "γ"), "×", term(operand(worth), meaning)];
  const sum = [term(brief(step.reward), "reward"), "+", ...onward];
  return [line("target", "=", ...sum, "=", term(brief(target), "")), change];
}

/** @param {Run} run */
function whyNone({ step, makesUpdates, title }) {
  if (!step) return "Take a step to see its arithmetic.";
  if (!makesUpdates) return `${title} counts what happens and plans on the counts.`;
  return "This step made no update. Some rules wait for later steps, or for the episode's end.";
}
