// @ts-check
// Laying one picture's lungs where another's are.

import { clamp } from "./display.js";

// Lungs that differ more are mostly half hidden, and would blow up the rest of the chest.
const MOST_SCALING = 1.35;

/**
 * @typedef {object} Placed
 * @property {DOMMatrix} toScreen From fractions of the picture to the pane.
 * @property {number[][]} lungs The midline, at the lungs' top and at their bottom.
 */

/** @param {Placed} placed */
function axisOf({ toScreen, lungs }) {
  const [top, bottom] = lungs.map(([x, y]) => toScreen.transformPoint({ x, y }));
  return { length: Math.hypot(bottom.x - top.x, bottom.y - top.y), x: (top.x + bottom.x) / 2, y: (top.y + bottom.y) / 2 };
}

/**
 * Moves and scales evenly, so that no shape changes.
 * @param {Placed} own
 * @param {Placed} leader As it would lie in the same pane.
 * @returns {DOMMatrix} To apply after `own.toScreen`.
 */
export function alignment(own, leader) {
  const [from, to] = [axisOf(own), axisOf(leader)];
  const scale = clamp(to.length / from.length, 1 / MOST_SCALING, MOST_SCALING);
  return new DOMMatrix().translate(to.x, to.y).scale(scale).translate(-from.x, -from.y);
}
