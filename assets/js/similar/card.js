// @ts-check
// One case in the strip.

import { address } from "../api.js";
import { isPinned, togglePin } from "../compare.js";
import { chestDiagram } from "../diagram.js";
import { button, el } from "../dom.js";
import { state } from "../state.js";
import { differences } from "./differences.js";

/**
 * @typedef {object} Other A case of the library, or an earlier study.
 * @property {string} id
 * @property {string} title
 * @property {string} subtitle
 * @property {[string, string]} excerpt The Impression, and what the Findings add.
 * @property {string[]} findings
 * @property {import("../diagram-shapes.js").Statement[]} statements
 * @property {{projection: string, thumbnail: string}[]} views
 * @property {string[]} tags
 * @property {string[]} [notes]
 * @property {string} [collection]
 * @property {?{view: number, box: number[]}} [region]
 * @property {boolean} [earlier]
 * @property {boolean} [named]
 */

const KINDS = {
  shared: ["=", "In both cases"],
  "other-side": ["≠", "In both, on opposite sides"],
  more: ["+", "Only in this card's case"],
  less: ["−", "Only in the open case"],
  alone: ["", "Findings"],
};

/** @type {WeakMap<Other, HTMLElement>} Kept, or every pin would load every thumbnail again. */
const pictures = new WeakMap();

/** @type {(box: number[]) => HTMLElement} */
function regionMark([left, top, right, bottom]) {
  const mark = el("span", { class: "similar-region", title: "The similar region" });
  mark.style.inset = [top, 1 - right, 1 - bottom, left].map((part) => `${100 * part}%`).join(" ");
  return mark;
}

/** @type {(other: Other) => HTMLElement} */
function picture(other) {
  if (pictures.has(other)) return pictures.get(other);
  const { views, region, statements } = other;
  const view = views[region?.view] ?? views.find(({ projection }) => projection === "frontal") ?? views[0];
  const node = el("span", { class: "picture" });
  const draw = () => node.replaceChildren(chestDiagram(statements));
  if (!view) draw();
  else node.append(el("span", {}, el("img", { src: address(view.thumbnail), alt: "", onerror: draw }), region && view.projection === "frontal" && regionMark(region.box)));
  pictures.set(other, node);
  return node;
}

/** @type {(other: Other) => HTMLElement} */
function findings(other) {
  const all = state.analysis?.findings ?? [];
  // An earlier study that nobody has read lacks nothing.
  const isUnread = other.notes?.length > 0 && !other.findings.length;
  const listed = differences(other, all.length && !isUnread ? all.filter((/** @type {{present: boolean}} */ { present }) => present) : null);
  const groups = Object.entries(KINDS)
    .map(([kind, [sign, meaning]]) => ({ kind, sign, meaning, own: listed.filter((each) => each.kind === kind) }))
    .filter(({ own }) => own.length);
  /** @type {(own: typeof listed, isBrief?: boolean) => string} */
  const names = (own, isBrief) => own.map(({ finding, words }) => (isBrief ? finding : words)).join(", ");
  const notes = other.notes?.map((note) => el("span", { class: "other-side" }, note, " ")) ?? [];
  const none = all.length ? el("span", { class: "shared" }, "= no findings") : el("span", { class: "less" }, "No findings listed");
  return el(
    "p",
    { class: "tags", title: groups.map(({ meaning, own }) => `${meaning}: ${names(own)}`).join("\n") },
    notes,
    groups.map(({ kind, sign, own }) => [el("span", { class: kind }, `${sign}\u00a0${names(own, kind === "shared")}`.trim()), " "]),
    !groups.length && !notes.length && none,
  );
}

/** @type {(other: Other) => HTMLElement} */
export function card(other) {
  const [lead, rest] = other.excerpt;
  const supports = state.sentence?.neighbours?.includes(other.id);
  const face = [
    picture(other),
    el("strong", { class: other.named && "identifying", title: other.title }, other.title),
    el("span", { class: other.earlier && "identifying" }, other.subtitle),
    other.earlier && el("span", { class: "muted" }, other.tags[0]),
    el("span", { class: "action", "data-icon": "pin" }, isPinned(other) ? "Pinned" : state.study ? "Compare" : "Open"),
  ].filter(Boolean);
  const label = `${state.study ? "Compare with" : "Open"} ${other.title}, ${other.subtitle}`;
  const wordless = other.collection === "nih" ? "Labels only, no report" : "No report";
  return el(
    "li",
    { class: ["card", other.earlier && "earlier", supports && "supports"].filter(Boolean).join(" "), onclick: () => togglePin(other) },
    // The button's click, from the keyboard too, reaches the card.
    button(face, null, { "aria-label": label, "aria-pressed": String(isPinned(other)), "data-key": other.id }),
    el("p", { class: "excerpt", title: `${lead}\n${rest}`.trim() }, lead ? el("b", {}, lead) : wordless, " ", rest),
    findings(other),
  );
}
