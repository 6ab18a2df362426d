// One picture of the world, which a pointer or the arrow keys can point into.

/** @import { Scene } from "./drawing.js" */
import { cellName, fixed, h, signed, write } from "./dom.js";
import { draw, prepare } from "./drawing.js";

/**
 * @typedef {object} Stroke What a press goes on to do.
 * @property {(state: number) => void} [over]
 * @property {() => void} [end]
 */

/** @type {Record<string, [number, number]>} Each key's move, with y up. */
export const ARROWS = {
  ArrowUp: [0, 1],
  ArrowRight: [1, 0],
  ArrowDown: [0, -1],
  ArrowLeft: [-1, 0],
};

export class Board {
  /** @type {Scene | undefined} */
  scene;
  /** @type {number | null} The cell that the keyboard is on. */
  #cursor = null;
  #drawn = "";
  frame = { left: 0, top: 0, size: 1 };
  title = h("div", "title");
  summary = h("div", "summary");
  canvas = h("canvas", {
    tabIndex: 0,
    role: "application",
    ariaLabel: "The world. Arrow keys move between cells, and Enter uses the tool.",
  });
  spoken = h("div", { className: "unseen", ariaLive: "polite" });
  stage = h("div", "stage", this.canvas);
  element = h(
    "section",
    "board",
    h("header", {}, this.title, this.summary),
    this.stage,
    this.spoken,
  );

  /**
   * @param {(state: number, adding: boolean) => Stroke} press
   * @param {() => boolean} hasKeys Whether the arrow keys are the board's, and not the driver's.
   */
  constructor(press, hasKeys) {
    const { canvas } = this;
    canvas.onpointerdown = (down) => {
      let last = this.#stateAt(down.offsetX, down.offsetY);
      if (last === null || down.button || !down.isPrimary) return;
      this.#cursor = null;
      const stroke = press(last, down.shiftKey);
      let { offsetX: x, offsetY: y } = down;
      canvas.setPointerCapture(down.pointerId);
      canvas.onpointermove = ({ offsetX, offsetY }) => {
        // A quick hand skips cells between two events.
        const parts = Math.ceil((2 * Math.hypot(offsetX - x, offsetY - y)) / this.frame.size);
        for (let i = 1; i <= parts; i++) {
          const state = this.#stateAt(
            x + ((offsetX - x) * i) / parts,
            y + ((offsetY - y) * i) / parts,
          );
          if (state !== null && state !== last) stroke.over?.((last = state));
        }
        [x, y] = [offsetX, offsetY];
      };
      canvas.onlostpointercapture = () => {
        canvas.onpointermove = null;
        stroke.end?.();
      };
    };
    canvas.onkeydown = (event) => {
      if (!this.scene || !hasKeys() || !(event.key in ARROWS || event.key === "Enter")) return;
      event.preventDefault();
      const { world, chosen } = this.scene;
      const at = this.#cursor ?? chosen ?? Math.max(0, world.kinds.indexOf("start"));
      const [dx, dy] = ARROWS[event.key] ?? [0, 0];
      const column = Math.max(0, Math.min(world.width - 1, (at % world.width) + dx));
      const row = Math.max(0, Math.min(world.height - 1, Math.floor(at / world.width) - dy));
      this.#cursor = row * world.width + column;
      if (event.key === "Enter") press(this.#cursor, event.shiftKey).end?.();
      this.show(this.scene);
    };
    canvas.onblur = () => {
      this.#cursor = null;
      if (this.scene) this.show(this.scene);
    };
  }

  /** @param {Scene} scene */
  show(scene) {
    const { world } = (this.scene = scene);
    const { clientWidth, clientHeight } = this.canvas;
    const theme = getComputedStyle(this.canvas).colorScheme;
    const picture = JSON.stringify([
      scene,
      this.#cursor,
      theme,
      clientWidth,
      clientHeight,
      devicePixelRatio,
    ]);
    if (picture === this.#drawn) return; // The exact answer stands still while an agent learns.
    this.#drawn = picture;
    const { pen, palette, width, height, em } = prepare(this.canvas);
    const [margin, above] = [1.5 * em, world.wind ? 1.2 * em : 0];
    const fit = Math.min(
      (width - (this.stage.querySelector(".handle")?.clientWidth ? 4 : 1.5) * margin) / world.width,
      (height - margin - above) / world.height,
    );
    const size = Math.max(2, Math.floor(Math.min(fit, 12 * em)));
    const left = Math.round((width + margin / 2 - size * world.width) / 2);
    const top = Math.round((height - margin + above - size * world.height) / 2);
    this.frame = { left, top, size };
    this.stage.style.cssText = `--right: ${left + size * world.width}px; --top: ${top}px`;
    draw(pen, palette, this.frame, scene);
    if (this.#cursor === null || this.#cursor >= world.kinds.length) return;
    pen.setLineDash([]);
    Object.assign(pen, { strokeStyle: palette("focus"), lineWidth: 4 });
    const [column, row] = [this.#cursor % world.width, Math.floor(this.#cursor / world.width)];
    pen.strokeRect(left + column * size, top + row * size, size, size);
    write(this.spoken, describe(scene, this.#cursor));
  }

  /** @param {number} x @param {number} y */
  #stateAt(x, y) {
    const { left, top, size } = this.frame;
    const { width = 0, height = 0 } = this.scene?.world ?? {};
    const [column, row] = [Math.floor((x - left) / size), Math.floor((y - top) / size)];
    return column >= 0 && column < width && row >= 0 && row < height ? row * width + column : null;
  }
}

/** A cell in words. @param {Scene} scene @param {number} state */
function describe({ world, layer }, state) {
  const [kind, reward, value] = [world.kinds[state], world.rewards[state], layer.values?.[state]];
  const words = [`${cellName(world, state)} ${kind}${reward === null ? "" : ` ${signed(reward)}`}`];
  if (!["wall", "cliff", "exit"].includes(kind)) {
    const taken = world.actions.filter((_, i) => ((layer.arrows?.[state] ?? 0) >> i) & 1);
    if (value != null) words.push(`worth ${fixed(value)}`);
    if (taken.length) words.push(`go ${taken.map(({ name }) => name).join(" or ")}`);
    if (layer.wrong?.includes(state)) words.push("which is wrong");
  }
  return words.join(", ");
}
