// @ts-check
// A diagram of the chest with a case's findings, which stands in for a picture that is not on this machine.

import { AIRWAY, HEART, LUNG, shapesOf } from "./diagram-shapes.js";
import { capital, placeWords } from "./words.js";

/** @typedef {import("./diagram-shapes.js").Statement} Statement */

const MIRROR = "matrix(-1 0 0 1 100 0)";
const COLOURS = ["#e9bb5f", "#6cb6ff", "#ff8d7e", "#6fcf97", "#c9a2ff", "#6fd8d8"];
// SVG does not wrap text.
const LINE = /\S.{0,40}(?= |$)/g;
const LINE_HEIGHT = 6.5;
const MOST_UNPLACED = 6;

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => SVGElement} */
function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) if (value != null) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/** @type {(words: string, x: number, y: number, kind: string) => SVGElement} */
const text = (words, x, y, kind) => svg("text", { x, y, class: kind }, words);

/** @type {(number: number, x: number, y: number) => SVGElement} */
const badge = (number, x, y) => svg("g", { class: "number" }, svg("circle", { cx: x, cy: y, r: 2.6 }), text(String(number), x, y + 1.3, "digit"));

/** @type {(statement: Statement) => string} Such as "possible small left pleural effusion". */
export const statementWords = (statement) => [statement.hedged && "possible", placeWords(statement), statement.finding].filter(Boolean).join(" ");

/** @type {(taken: number[][], at: number[]) => number[]} Two findings in one place keep both their numbers in view. */
function freeSpot(taken, [x, y]) {
  if (taken.some(([otherX, otherY]) => Math.hypot(x - otherX, y - otherY) < 5)) return freeSpot(taken, [x, y + 2]);
  taken.push([x, y]);
  return [x, y];
}

/**
 * The patient's right is on the image's left. A finding whose place is not stated is listed under the chest, not drawn in it.
 * @param {Statement[]} statements
 * @param {{labels?: boolean}} [options] `labels` numbers and names the findings, for a diagram that is large enough.
 * @returns {SVGElement} It fills its parent.
 */
export function chestDiagram(statements, { labels = false } = {}) {
  const all = statements
    .map((statement) => ({ statement, shapes: shapesOf(statement) }))
    .sort((one, other) => Number(!one.shapes.length) - Number(!other.shapes.length))
    .map((entry, index) => ({ ...entry, number: index + 1 }));
  const [placed, unplaced] = [all.filter(({ shapes }) => shapes.length), all.filter(({ shapes }) => !shapes.length)];
  /** @type {(entry: typeof all[0], ...children: SVGElement[]) => SVGElement} */
  const coloured = ({ number }, ...children) => svg("g", { color: COLOURS[(number - 1) % COLOURS.length] }, ...children);

  const marks = placed.flatMap((entry) =>
    entry.shapes.map(({ path, style = "area", side }) => {
      const kind = `mark ${style}${entry.statement.hedged ? " hedged" : ""}`;
      return coloured(entry, svg("path", { d: path, class: kind, transform: side === "left" ? MIRROR : null, "data-mark": entry.statement.finding }));
    }),
  );
  const chest = [
    ...[null, MIRROR].map((transform) => svg("path", { d: LUNG, class: "lung", transform })),
    svg("path", { d: HEART, class: "heart" }),
    svg("path", { d: AIRWAY, class: "airway" }),
    ...marks,
  ];

  let bottom = 84;
  /** @type {(entry: typeof all[0]) => SVGElement} */
  const named = (entry) => {
    /** @type {string[]} */
    const lines = capital(statementWords(entry.statement)).match(LINE);
    return coloured(entry, badge(entry.number, 6, bottom + LINE_HEIGHT - 1.4), ...lines.map((line) => text(line, 10.5, (bottom += LINE_HEIGHT), "name")));
  };
  /** @type {(words: string) => SVGElement} */
  const note = (words) => text(words, 3.4, (bottom += LINE_HEIGHT), "note");
  /** @type {number[][]} */
  const taken = [];
  const words = labels
    ? [
        text("Diagram, not a radiograph", 50, 8, "title"),
        text("R", 8, 20, "title"),
        text("L", 92, 20, "title"),
        ...placed.flatMap((entry) =>
          entry.shapes.map(({ at: [x, y], side }) => {
            const [across, down] = freeSpot(taken, [side === "left" ? 100 - x : x, y]);
            return coloured(entry, badge(entry.number, across, down));
          }),
        ),
        ...placed.map(named),
        ...(unplaced.length ? [note("Not drawn, for lack of a place:"), ...unplaced.map(named)] : []),
        ...(all.length ? [] : [note("No findings to draw")]),
      ]
    : [
        text("Diagram", 50, 14, "title small"),
        ...unplaced.slice(0, MOST_UNPLACED).map((entry, index, shown) => coloured(entry, text("?", 50 + 14 * (index - (shown.length - 1) / 2), 97, "unplaced"))),
      ];

  const label = `Diagram of the chest: ${statements.map(statementWords).join(", ") || "no findings"}`;
  return svg("svg", { class: "diagram", viewBox: `0 0 100 ${Math.max(100, bottom + 4)}`, role: "img", "aria-label": label }, ...chest, ...words);
}
