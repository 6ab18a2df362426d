// Each agent's gap against the steps that it has taken.

/** @import { Run } from "./view.js" */
import { INFINITE, brief, compact } from "./dom.js";
import { font, prepare, stroke } from "./drawing.js";

/** A round number that is at least `x`. @param {number} x */
function roundUp(x) {
  const unit = 10 ** Math.floor(Math.log10(x));
  return unit * ([1, 2, 4, 6, 8].find((factor) => unit * factor >= x) ?? 10);
}

/** @param {HTMLCanvasElement} canvas @param {Run[]} runs @param {boolean} isLog */
export function drawCurves(canvas, runs, isLog) {
  const { pen, palette, width, height, em } = prepare(canvas);
  const curves = runs.map(({ curve, steps, score }) =>
    [...curve, [steps, score]].flatMap(([x, y]) =>
      x === null || y === null || y >= INFINITE ? [] : [[x, y]],
    ),
  );
  const highest = Math.max(...curves.flat().map(([, y]) => y), 0) || 1;
  const most = isLog ? 10 ** Math.ceil(Math.log10(highest)) : roundUp(highest);
  const steps = Math.max(10, ...runs.map((run) => run.steps));
  const last = isLog ? 10 ** Math.ceil(Math.log10(steps)) : roundUp(steps);
  const [left, right, top, bottom] = [3 * em, width - 1.4 * em, 0.6 * em, height - 1.5 * em];
  /** @param {number} x */
  const across = (x) =>
    left + (right - left) * (isLog ? Math.log(Math.max(1, x)) / Math.log(last) : x / last);
  /** @param {number} y */
  const share = (y) => (isLog ? Math.log1p((y / most) * 9e3) / Math.log1p(9e3) : y / most); // 0 has a place.
  /** @param {number} y */
  const up = (y) => bottom - (bottom - top) * share(y);
  /** @param {string} colour @param {number} thick @param {number[]} dashes @param {number[][]} points */
  const line = (colour, thick, dashes, points) =>
    stroke(pen, palette(colour), thick, dashes, () => points.forEach(([x, y]) => pen.lineTo(x, y)));

  Object.assign(pen, { font: font(0.8 * em, palette), fillStyle: palette("muted") });
  const powers = Array.from({ length: Math.round(Math.log10(last)) + 1 }, (_, i) => 10 ** i);
  for (const x of isLog ? powers : [0, last / 2, last])
    pen.fillText(compact(x), across(x), bottom + 0.9 * em);
  pen.textAlign = "right";
  for (const y of isLog ? [0, most / 1000, most / 100, most / 10, most] : [0, most / 2, most]) {
    line(
      "line",
      1,
      [],
      [
        [left, up(y)],
        [right, up(y)],
      ],
    );
    pen.fillText(y < 1000 ? brief(y) : compact(y), left - 0.4 * em, up(y), left - 0.5 * em);
  }
  for (const x of runs.flatMap((run) => run.changes)) {
    line(
      "muted",
      1,
      [2, 4],
      [
        [across(x), top],
        [across(x), bottom],
      ],
    );
  }
  curves.forEach((curve, slot) => {
    const points = curve.map(([x, y]) => [across(x), up(y)]);
    line(`agent-${slot}`, 0.17 * em, slot ? [0.4 * em, 0.35 * em] : [], points);
    const [x, y] = points.at(-1) ?? [NaN, NaN];
    pen.fillStyle = palette(`agent-${slot}`);
    pen.beginPath();
    pen.arc(x, y, 0.28 * em, 0, 2 * Math.PI);
    pen.fill();
  });
}
