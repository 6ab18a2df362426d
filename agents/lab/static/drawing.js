// Draws a world and a layer of numbers on a canvas. Blue is gain and orange is loss.

/** @import { Layer, Maybe, Step, World } from "./view.js" */
import { fixed, signed } from "./dom.js";

/**
 * @typedef {object} Scene
 * @property {World} world
 * @property {Layer} layer
 * @property {boolean} triangles Whether to show q, where the layer has it.
 * @property {number} scale The size of value that gets the full colour.
 * @property {Maybe} [chosen]
 * @property {number[]} [outlined]
 * @property {{at: Maybe, scouted: boolean, updated?: Step, colour: string}} [agent]
 *
 * @typedef {{left: number, top: number, size: number}} Frame Where the cells are, in pixels.
 * @typedef {(name: string) => string} Palette
 * @typedef {CanvasRenderingContext2D} Pen
 */

/** Size a canvas to its box and to the screen's density. @param {HTMLCanvasElement} canvas */
export function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  Object.assign(pen, { lineCap: "round", lineJoin: "round" });
  const style = getComputedStyle(canvas);
  /** @type {Record<string, string>} */
  const known = {};
  /** @type {Palette} */
  const palette = (name) => (known[name] ??= style.getPropertyValue(`--${name}`).trim());
  return { pen, palette, width, height, em: parseFloat(style.fontSize) };
}

/** @param {number} size @param {Palette} palette */
export const font = (size, palette, weight = 500) => `${weight} ${size}px ${palette("font")}`;

/** @param {Pen} pen @param {Palette} palette @param {Frame} frame @param {Scene} scene */
export function draw(pen, palette, { left, top, size }, scene) {
  const { world, layer, agent } = scene;
  const { width, height, kinds, actions } = world;
  const q = scene.triangles ? layer.q : undefined;
  const shade = shades(palette, scene.scale);
  const wedges = wedgesOf(world);
  const gap = size > 24 ? Math.max(1, size * 0.014) : 0.5;
  const half = size / 2 - gap;
  const hasNumbers = size >= (q ? (actions.length > 4 ? 110 : 64) : 26);
  const lift = !q && hasNumbers && layer.values ? -0.15 * size : 0; // Of arrows, above the numbers.
  let lettering = "";

  /** @param {number} state @returns {[number, number]} */
  const centre = (state) => [
    left + ((state % width) + 0.5) * size,
    top + (Math.floor(state / width) + 0.5) * size,
  ];
  /** @param {string} text @param {number} x @param {number} y @param {number} tall */
  function label(text, x, y, tall, colour = "ink", weight = 500, room = 0.9 * size) {
    const wanted = font(tall, palette, weight);
    if (wanted !== lettering) pen.font = lettering = wanted;
    pen.fillStyle = palette(colour);
    pen.fillText(text, x, y, room);
  }
  /** @param {number} state @param {string} colour */
  function square(state, colour) {
    const [x, y] = centre(state);
    pen.fillStyle = colour;
    pen.fillRect(x - half, y - half, 2 * half, 2 * half);
  }
  /** @param {number} state @param {string} colour @param {number[]} dashes */
  function outline(state, colour, dashes = []) {
    const [x, y] = centre(state);
    const thick = Math.max(1.5, Math.min(5, size * 0.032));
    const reach = size / 2 - thick / 2;
    stroke(pen, palette(colour), thick, dashes, () =>
      pen.rect(x - reach, y - reach, 2 * reach, 2 * reach),
    );
  }
  /** @param {number} state @param {number} action */
  function wedge(state, action) {
    const [x, y] = centre(state);
    for (const [dx, dy] of wedges[action]) pen.lineTo(x + dx * half, y + dy * half);
    pen.closePath();
  }
  /** @param {number} x @param {number} y @param {number} radius @param {string} colour */
  function disc(x, y, radius, colour) {
    pen.fillStyle = palette(colour);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
  }

  /** @param {number} state */
  function floor(state) {
    const [x, y] = centre(state);
    const value = layer.values?.[state] ?? null;
    square(state, shade(q ? null : value));
    q?.[state].forEach((worth, action) => {
      pen.fillStyle = shade(worth);
      pen.beginPath();
      wedge(state, action);
      pen.fill();
    });
    if (q && size > 30) {
      stroke(pen, palette("card"), 1, [], () =>
        wedges.forEach((points) => {
          pen.moveTo(x, y);
          pen.lineTo(x + points[1][0] * half, y + points[1][1] * half);
        }),
      );
    }
    if (hasNumbers && !q && value !== null) {
      const digits = size > 70 ? 3 : size > 36 ? 2 : 1;
      label(fixed(value, digits), x, y + 0.25 * size, Math.max(10.5, size * 0.22), "ink", 600);
    }
    if (!hasNumbers || !q) return;
    q[state].forEach((worth, action) => {
      const [dx, dy] = actions[action].move;
      const isTaken = ((layer.arrows?.[state] ?? 0) >> action) & 1;
      const tall = Math.max(10, size * (actions.length > 4 ? 0.09 : 0.13));
      const text = fixed(worth, size > 220 ? 3 : 2);
      const [across, down] = [
        x + dx * size * 0.295,
        y - dy * size * 0.35 + (dx || dy ? 0 : tall * 2),
      ];
      if (worth !== null) label(text, across, down, tall, "ink", isTaken ? 750 : 450, size * 0.33);
    });
  }

  /** @param {number} state */
  function exit(state) {
    const [x, y] = centre(state);
    const reward = world.rewards[state] ?? 0;
    const value = layer.values?.[state];
    square(state, palette(reward > 0 ? "gain-exit" : reward < 0 ? "loss-exit" : "plain-exit"));
    const reach = half * 0.84;
    stroke(pen, palette("on-exit"), Math.max(1, size * 0.016), [], () =>
      pen.rect(x - reach, y - reach, 2 * reach, 2 * reach),
    );
    label(signed(reward), x, y, Math.max(8, size * 0.34), "on-exit", 750, size * 0.72);
    if (world.exitsAct && size >= 70 && value != null && fixed(value) !== fixed(reward)) {
      label(
        `worth ${fixed(value, 2)}`,
        x,
        y + size * 0.28,
        Math.max(10, size * 0.12),
        "on-exit",
        500,
        size * 0.72,
      );
    }
  }

  /** @param {number} state */
  function cliff(state) {
    const [x, y] = centre(state);
    square(state, palette("cliff"));
    stroke(pen, palette("cliff-mark"), Math.max(1, size * 0.05), [], () => {
      for (const row of [-0.18, 0.18]) {
        pen.moveTo(x - 0.32 * size, y + (row - 0.08) * size);
        for (const i of [1, 2, 3, 4]) {
          pen.lineTo(x + (0.16 * i - 0.32) * size, y + (row + (i % 2 ? 0.08 : -0.08)) * size);
        }
      }
    });
  }

  /** The start's corner, and any reward of the cell's own. @param {number} state */
  function corners(state) {
    const [x, y] = centre(state);
    const [reward, tab] = [
      world.rewards[state],
      size * (size <= 60 ? 0.52 : q && actions.length > 4 ? 0.16 : 0.32),
    ];
    if (kinds[state] === "start") {
      pen.fillStyle = palette("start");
      pen.beginPath();
      for (const [dx, dy] of [
        [0, 0],
        [tab, 0],
        [0, tab],
      ])
        pen.lineTo(x - half + dx, y - half + dy);
      pen.fill();

      label("S", x - half + tab * 0.32, y - half + tab * 0.36, tab * 0.46, "on-start", 800);
    } else if (reward !== null) {
      const tall = Math.max(8, size * 0.15);
      label(signed(reward), x - half + size * 0.17, y - half + tall, tall, "ink", 800, size * 0.3);
      outline(state, "muted");
    }
  }

  /** @param {number} state */
  function policy(state) {
    const [x, y] = centre(state);
    const taken = actions.filter((_, action) => ((layer.arrows?.[state] ?? 0) >> action) & 1);
    const reach = size * (!hasNumbers ? (q ? 0.2 : 0.27) : q ? 0.07 : layer.values ? 0.15 : 0.22);
    const colour = palette(state === agent?.at && !agent.scouted ? "card" : "ink");
    for (const { move } of taken) {
      const length = Math.hypot(...move) || 1;
      const [dx, dy] = [(move[0] * reach) / length, (-move[1] * reach) / length];
      const [back, on] = taken.length === 1 ? [1, 1] : [0, 1.3];
      const [from, to] = [
        [x - dx * back, y + lift - dy * back],
        [x + dx * on, y + lift + dy * on],
      ];
      arrow(pen, colour, Math.max(1.2, reach * 0.25), from, to, reach * (back ? 0.75 : 0.5));
    }
  }

  /** @param {number} state */
  function wrong(state) {
    const [x, y] = centre(state);
    const radius = Math.max(3, size * 0.105);
    const [bx, by, arm] = [x + half - radius * 1.2, y - half + radius * 1.2, radius * 0.38];
    outline(state, "wrong");
    disc(bx, by, radius, "wrong");
    stroke(pen, palette("card"), Math.max(1, radius * 0.24), [], () => {
      for (const side of [-1, 1]) {
        pen.moveTo(bx - arm, by - side * arm);
        pen.lineTo(bx + arm, by + side * arm);
      }
    });
  }

  const floors = [...kinds.keys()].filter((s) => ["floor", "start", "jump"].includes(kinds[s]));
  kinds.forEach((kind, state) => {
    if (kind === "wall") square(state, palette("wall"));
    if (kind === "exit") exit(state);
    if (kind === "cliff") cliff(state);
  });
  floors.forEach(floor);
  floors.forEach(corners);
  for (const ends of world.jumps) {
    const [from, to] = ends.map(centre).map(([x, y]) => [x + size * 0.36, y]);
    arrow(pen, palette("muted"), Math.max(1, size * 0.025), from, to, size * 0.1);
  }
  scene.outlined?.forEach((state) => outline(state, "ink", [size * 0.05, size * 0.09]));
  if (scene.chosen != null) outline(scene.chosen, "ink");
  if (agent?.updated && floors.includes(agent.updated.state)) {
    const { state, action } = agent.updated;
    if (!q) outline(state, agent.colour);
    else
      stroke(pen, palette(agent.colour), Math.max(2, size * 0.03), [], () => wedge(state, action));
  }
  layer.wrong?.forEach(wrong);
  if (agent?.at != null) {
    const [x, y] = centre(agent.at);
    const radius = size * (!hasNumbers ? (q ? 0.33 : 0.42) : q ? 0.115 : 0.23);
    const isOut = kinds[agent.at] === "exit"; // Stand clear of its reward.
    const [ax, ay, r] = isOut
      ? [x - size * 0.3, y - size * 0.3, size * 0.135]
      : [x, y + lift, radius];
    disc(ax, ay, r + Math.max(1, size * 0.015), "card");
    disc(ax, ay, r, agent.colour);
    if (agent.scouted) disc(ax, ay, 0.76 * r, "card");
  }
  floors.forEach(policy);

  const small = parseFloat(getComputedStyle(pen.canvas).fontSize) * 0.8;
  const every = size >= small * 1.6 ? 1 : 5;
  for (let x = every; x <= width; x += every) {
    label(`${x}`, left + (x - 0.5) * size, top + height * size + small, small, "muted", 500, 40);
  }
  for (let y = every; y <= height; y += every) {
    label(`${y}`, left - small, top + (height - y + 0.5) * size, small, "muted", 500, 40);
  }
  world.wind?.forEach((push, x) => {
    const text = `${push > 0 ? "↑" : "↓"}${Math.abs(push)}`;
    if (push) label(text, left + (x + 0.5) * size, top - small * 0.7, small, "ink", 700);
  });
}

/** @param {Pen} pen @param {string} colour @param {number} thick @param {number[]} dashes
 * @param {() => void} trace */
export function stroke(pen, colour, thick, dashes, trace) {
  pen.strokeStyle = colour;
  pen.lineWidth = thick;
  pen.setLineDash(dashes);
  pen.beginPath();
  trace();
  pen.stroke();
}

/** With no length, it is the ring of the action "stay".
 * @param {Pen} pen @param {string} colour @param {number} thick
 * @param {number[]} from @param {number[]} to @param {number} head */
function arrow(pen, colour, thick, [x0, y0], [x, y], head) {
  const angle = Math.atan2(y - y0, x - x0);
  stroke(pen, colour, thick, [], () => {
    if (x === x0 && y === y0) return pen.arc(x, y, head, 0, 2 * Math.PI);
    for (const turn of [-0.75, 0.75]) {
      pen.moveTo(x - head * Math.cos(angle + turn), y - head * Math.sin(angle + turn));
      pen.lineTo(x, y);
    }
    pen.lineTo(x0, y0);
  });
}

/** For each action, the corners of its share of a cell that runs from -1 to 1.
 * @param {World} world */
function wedgesOf({ actions }) {
  const spread = Math.PI / (actions.length > 4 ? 8 : 4);
  return actions.map(({ move: [dx, dy] }) => {
    const sides = actions.length === 2 ? [-2, -1, 1, 2] : [-1, 0, 1];
    const edge = (dx || dy ? sides : [-6, -2, 2, 6, 10]).map((side) => {
      const angle = Math.atan2(-dy, dx) + side * spread;
      const [x, y] = [Math.cos(angle), Math.sin(angle)];
      const reach = (dx || dy ? 1 : 0.33) / Math.max(Math.abs(x), Math.abs(y));
      return [x * reach, y * reach];
    });
    return [[0, 0], ...edge];
  });
}

/** The colour of each value. @param {Palette} palette @param {number} scale */
function shades(palette, scale) {
  const [zero, gain, loss] = ["zero", "gain", "loss"].map((name) =>
    [1, 3, 5].map((at) => parseInt(palette(name).slice(at, at + 2), 16)),
  );
  /** @param {Maybe} value */
  return (value) => {
    if (value === null) return palette("unknown");
    const share = Math.min(1, Math.abs(value) / scale);
    const end = value > 0 ? gain : loss;
    return `rgb(${zero.map((level, i) => Math.round(level + (end[i] - level) * share))})`;
  };
}
