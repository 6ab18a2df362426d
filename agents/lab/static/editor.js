// The tools, the size and the sliders that change the world.

/** @import { Stroke } from "./board.js" */
/** @import { Link } from "./link.js" */
/** @import { View } from "./view.js" */
import { button, h, icon, segments, typed, write } from "./dom.js";

/** @typedef {"select" | "wall" | "exit" | "cliff" | "start" | "floor"} Tool */

/** @param {number} count @param {number} size */
const steps = (count, size, from = 0) =>
  Array.from({ length: count }, (_, i) => Number((from + i * size).toFixed(3)));

/** Each slider's stops are closest where a small change matters most.
 * @type {["step_reward" | "slip" | "gamma", string, number[]][]} */
const SLIDERS = [
  [
    "step_reward",
    "Step reward",
    [
      ...steps(5, 0.2, -2),
      ...steps(9, 0.1, -1),
      -0.15,
      ...steps(13, 0.01, -0.1),
      0.05,
      0.1,
      0.5,
      1,
    ],
  ],
  ["slip", "Slip", steps(51, 0.02)],
  ["gamma", "Discount γ", [...steps(18, 0.05), ...steps(10, 0.01, 0.9), 0.995, 0.999, 1]],
];

const newGesture = () => Math.random();

/** @param {Link} link @param {() => View} current @param {(message: string) => void} complain */
export function editor(link, current, complain) {
  /** @type {Tool} */
  let tool = "select";
  let reward = 1;

  /** @type {[Tool, Node, string][]} */
  const kinds = [
    ["select", icon("select"), "Select"],
    ["wall", h("i", "swatch wall"), "Wall"],
    ["exit", h("i", "swatch exit"), "Exit"],
    ["cliff", h("i", "swatch cliff"), "Cliff"],
    ["start", h("i", "swatch start"), "Start"],
    ["floor", icon("floor"), "Erase"],
  ];
  const tools = segments("Tool", kinds, pick, "tools");
  /** @param {Tool} chosen */
  function pick(chosen) {
    tools.show((tool = chosen));
  }
  tools.show(tool);

  /** A box for a number. @param {string} label @param {(value: number) => unknown} enter */
  function numberBox(label, enter) {
    const box = h("input", { ariaLabel: label, className: "number", autocomplete: "off" });
    let isTyping = false;
    box.oninput = () => (isTyping = true);
    box.onchange = () => {
      isTyping = false;
      const value = typed(box.value);
      if (Number.isFinite(value)) enter(value);
      else complain(`${label} must be a number, such as 2 or 0.5.`);
    };
    /** @param {number} value */
    const show = (value) => isTyping || (box.value = String(Number(value.toFixed(4)) || value));
    return { box, show };
  }

  const chosenExit = () => {
    const { cell, world } = current();
    return cell !== null && world.kinds[cell] === "exit" ? cell : null;
  };
  const rewardLabel = h("span");
  const rewardBox = numberBox("Exit reward", (value) => {
    const cell = chosenExit();
    reward = value;
    if (cell !== null) link.send({ do: "paint", states: [cell], kind: "exit", reward }, "reward");
    else pick("exit");
  });

  const sides = /** @type {const} */ (["width", "height"]).map((side) => {
    const title = side === "width" ? "Width" : "Height";
    /** @param {number} value */
    const set = (value) => link.send({ do: "resize", [side]: value }, side);
    const { box, show } = numberBox(title, set);
    /** @param {number} by */
    const change = (by) => {
      const value = Math.max(1, Math.min(current().limits.side, Number(box.value) + by));
      show(value);
      set(value);
    };
    const less = button(`Less ${side}`, "minus", () => change(-1), "bare");
    const more = button(`More ${side}`, "plus", () => change(1), "bare");
    return { side, show, element: h("div", "row", title, h("div", "stepper", less, box, more)) };
  });

  const sliders = SLIDERS.map(([name, title, stops]) => {
    let gesture = newGesture();
    /** @param {number} value */
    const set = (value) => link.send({ do: "slide", name, value, gesture }, name);
    const { box, show } = numberBox(title, (value) => {
      gesture = newGesture();
      set(value);
    });
    const range = h("input", { type: "range", max: `${stops.length - 1}`, ariaLabel: title });
    range.onpointerdown = range.onfocus = () => (gesture = newGesture());
    range.oninput = () => {
      show(stops[range.valueAsNumber]);
      set(stops[range.valueAsNumber]);
    };
    /** @param {number} value */
    function follow(value) {
      const distances = stops.map((stop) => Math.abs(stop - value));
      range.valueAsNumber = distances.indexOf(Math.min(...distances));
      range.ariaValueText = `${value}`;
      show(value);
    }
    return { name, follow, element: h("div", "slider", h("label", "row", title, box), range) };
  });

  const handle = h("div", { className: "handle", title: "Drag to resize" }, icon("grow"));
  handle.onpointerdown = (down) => {
    const [{ world, limits }, gesture] = [current(), newGesture()];
    /** @param {number} cells @param {number} pixels */
    const grown = (cells, pixels) =>
      Math.max(1, Math.min(limits.side, cells + Math.round(pixels / 32)));
    handle.setPointerCapture(down.pointerId);
    handle.onpointermove = ({ clientX, clientY }) => {
      const width = grown(world.width, clientX - down.clientX);
      const height = grown(world.height, down.clientY - clientY);
      link.send({ do: "resize", width, height, gesture }, "size");
    };
    handle.onlostpointercapture = () => (handle.onpointermove = null);
  };

  /**
   * @param {number} state
   * @param {boolean} adding Whether a new start joins the others, instead of replacing them.
   * @returns {Stroke}
   */
  function press(state, adding) {
    const [{ kinds, rewards }, gesture] = [current().world, newGesture()];
    const kind = kinds[state];
    const isCarried = kind === "exit" || kind === "start";
    if (tool === "select" || (isCarried && tool === kind)) {
      link.send({ do: "select", state });
      if (kind === "floor")
        return { over: (next) => link.send({ do: "select", state: next }, "cell") };
      return {
        over: (target) => link.send({ do: "move", origin: state, target, gesture }, "move"),
      };
    }
    if (tool === "start" && !adding) {
      /** @param {number} target */
      const over = (target) => link.send({ do: "start", target, gesture }, "start");
      over(state);
      return { over };
    }
    const painted = kind === tool ? "floor" : tool;
    reward = rewards[chosenExit() ?? -1] ?? reward;
    /** @param {number} next */
    const over = (next) =>
      link.send({ do: "paint", states: [next], kind: painted, reward, gesture }, "paint");
    over(state);
    if (tool === "exit") link.send({ do: "select", state });
    return { over };
  }

  /** @param {View} view */
  function show({ world }) {
    const cell = chosenExit();
    write(rewardLabel, cell === null ? "New exits pay" : "This exit pays");
    if (!link.isPending("reward")) rewardBox.show(world.rewards[cell ?? -1] ?? reward);
    for (const { side, show } of sides) if (!link.isPending(side)) show(world[side]);
    for (const { name, follow } of sliders) if (!link.isPending(name)) follow(world[name]);
  }

  const panels = [
    h(
      "section",
      {},
      h("h2", {}, "Draw"),
      tools.element,
      h("label", "row", rewardLabel, rewardBox.box),
      ...sides.map((each) => each.element),
    ),
    h("section", {}, h("h2", {}, "Rules"), ...sliders.map((each) => each.element)),
  ];
  return { panels, handle, press, show, isSelecting: () => tool === "select" };
}
