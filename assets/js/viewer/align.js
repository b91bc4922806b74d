// @ts-check
// Laying one picture's lungs where another's are.

import { clamp } from "./display.js";

// Lungs that differ more are mostly half hidden, and would blow up the rest of the chest.
const MOST_SCALING = 1.35;

/**
 * @typedef {number[][]} Line Two ends, in fractions of the picture.
 * @typedef {{midline: Line, chest: ?Line}} Lungs The midline from their top to their bottom, and the line across both.
 * @typedef {{toScreen: DOMMatrix, lungs: Lungs}} Placed `toScreen` is from fractions of the picture to the pane.
 */

/** @type {(placed: Placed, line: keyof Lungs) => DOMPoint[]} */
const endsOf = ({ toScreen, lungs }, line) => lungs[line].map(([x, y]) => toScreen.transformPoint({ x, y }));

/** @type {(ends: DOMPoint[]) => number} */
const lengthOf = ([from, to]) => Math.hypot(to.x - from.x, to.y - from.y);

/**
 * The midlines meet at the apices. Height and width share in the scale, which is even, so a high diaphragm still looks high.
 * @param {Placed} own
 * @param {Placed} leader As it would lie in the same pane.
 * @returns {DOMMatrix} To apply after `own.toScreen`.
 */
export function alignment(own, leader) {
  const growth = (/** @type {keyof Lungs} */ line) => lengthOf(endsOf(leader, line)) / lengthOf(endsOf(own, line));
  const scale = own.lungs.chest && leader.lungs.chest ? Math.sqrt(growth("midline") * growth("chest")) : growth("midline");
  const [[from], [to]] = [endsOf(own, "midline"), endsOf(leader, "midline")];
  return new DOMMatrix().translate(to.x, to.y).scale(clamp(scale, 1 / MOST_SCALING, MOST_SCALING)).translate(-from.x, -from.y);
}
