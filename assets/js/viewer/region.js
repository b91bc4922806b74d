// @ts-check
// Choosing the part of the open case that the similar cases are searched by.

import { notify } from "../notices.js";
import { state, update } from "../state.js";
import { clamp } from "./display.js";
import { FAINTEST } from "./heat.js";

const SMALLEST = 0.03;
const SHARE_OF_PEAK = 0.6;

/** @type {(from: number[], to: number[]) => number[]} */
const boxOf = ([left, top], [right, bottom]) => [Math.min(left, right), Math.min(top, bottom), Math.max(left, right), Math.max(top, bottom)];

/** The box that is being drawn. It is worked as a `Sketch` is. */
export const regionTool = {
  /** @type {?{from: number[], to: number[], before?: undefined}} */
  moving: null,
  /** @returns {?number[]} */
  get box() {
    return this.moving && boxOf(this.moving.from, this.moving.to);
  },
  /** @type {(tool: string, at: number[]) => void} */
  begin(_, at) {
    this.moving = { from: at, to: at };
  },
  /** @param {number[]} to */
  move(to) {
    this.moving.to = to;
  },
  finish() {
    const { box } = this;
    this.cancel();
    return box;
  },
  cancel() {
    this.moving = null;
  },
};

/**
 * The box round the hot region that a point lies in, or null where the map is clear.
 * @param {number[][]} grid
 * @param {number[]} point
 */
export function hotRegion(grid, [across, down]) {
  const [columns, rows] = [grid[0].length, grid.length];
  const heat = (/** @type {number[]} */ [x, y]) => grid[y]?.[x] ?? 0;
  const around = (/** @type {number[]} */ [x, y]) => [[x - 1, y], [x + 1, y], [x, y - 1], [x, y + 1]];
  const start = [clamp(Math.floor(across * columns), 0, columns - 1), clamp(Math.floor(down * rows), 0, rows - 1)];
  if (heat(start) <= FAINTEST) return null;
  // By its own peak, so that a fainter region beside a hot one is not swallowed by it.
  let peak = start;
  for (let last; peak !== last; ) [last, peak] = [peak, around(peak).reduce((best, cell) => (heat(cell) > heat(best) ? cell : best), peak)];
  const least = Math.min(heat(start), Math.max(FAINTEST, SHARE_OF_PEAK * heat(peak)));
  const cells = new Map([[String(start), start]]);
  for (const cell of cells.values()) for (const next of around(cell)) if (heat(next) >= least) cells.set(String(next), next);
  const [xs, ys] = [0, 1].map((axis) => [...cells.values()].map((cell) => cell[axis]));
  return [Math.min(...xs) / columns, Math.min(...ys) / rows, (Math.max(...xs) + 1) / columns, (Math.max(...ys) + 1) / rows];
}

/** @param {number[]} box */
export function searchBy(box) {
  const [left, top, right, bottom] = box;
  if (Math.min(right - left, bottom - top) < SMALLEST) notify("That box is too small to search by. Draw a larger one.", { kind: "warn" });
  else update({ region: { view: state.view, box: box.map((edge) => Number(edge.toFixed(4))) } });
}
