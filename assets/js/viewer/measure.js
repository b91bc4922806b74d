// Rulers and the cardiothoracic ratio. Points are in the picture's pixels, so they follow every transform.

import { locate } from "../editor/sentences.js";

const COLOURS = { ruler: "#ffd866", ratio: "#6ee7d8" };
const SHORTEST = 1;
const RATIO_SENTENCE = /The cardiothoracic ratio is \d\.\d\d(?: \(\d+ mm \/ \d+ mm(?:, at the detector)?\))?(?: on an AP view)?\.(?!\d)/g;

/** Lines do not outlast the page, so an earlier measurement is known by its wording. */
export const ratioSentenceIn = (text) => text.match(RATIO_SENTENCE)?.find((sentence) => locate(text, sentence) >= 0);

/** Whether the text gives the ratio in the clinician's own words, which no measurement may rewrite or repeat. */
export const hasTypedRatio = (text) => !ratioSentenceIn(text) && /(?:cardio-?thoracic|\bCTR\b|\bratio\b)[^.\n]*\d/i.test(text);

export class Measurements {
  lines = [];
  /** The end that follows the pointer, and its line. */
  moving = null;
  /** The model's lines are offered once each time that the tool is taken up, so that they can be deleted. */
  wasOffered = false;

  constructor(spacing) {
    this.spacing = spacing;
  }

  get ratioLines() {
    return this.lines.filter((line) => line.kind === "ratio");
  }

  /** Both lines came from the model, though their ends may have been dragged since. */
  get isProposal() {
    return this.ratioLines.length > 0 && this.ratioLines.every((line) => line.isProposed);
  }

  get isAdjusted() {
    return this.ratioLines.some((line) => line.isAdjusted);
  }

  /** The model's `heart` and `chest` are in fractions of the picture. */
  propose({ heart, chest }, { width, height }) {
    const point = ([x, y]) => ({ x: x * width, y: y * height });
    const line = ([from, to]) => ({ kind: "ratio", from: point(from), to: point(to), isProposed: true });
    if (!this.wasOffered && !this.ratioLines.length) this.lines.push(line(heart), line(chest));
    this.wasOffered = true;
  }

  /** Takes back the model's lines, unless the clinician has moved them or they are to be kept. */
  withdraw(keep) {
    if (this.isProposal && !this.isAdjusted && !keep) this.lines = this.lines.filter((line) => !line.isProposed);
    this.wasOffered = false;
  }

  length({ from, to }) {
    const { column_mm: across = 1, row_mm: down = 1 } = this.spacing ?? {};
    return Math.hypot((to.x - from.x) * across, (to.y - from.y) * down);
  }

  label(line) {
    if (!this.spacing) return `${Math.round(this.length(line))} px`;
    return `${this.length(line).toFixed(1)} mm${this.spacing.at_detector ? " at detector" : ""}`;
  }

  /** Takes hold of a line's end within `reach` of the point, or else starts a line there. */
  begin(kind, point, reach) {
    for (const line of this.lines.filter((line) => line.kind === kind)) {
      const end = ["to", "from"].find((end) => Math.hypot(line[end].x - point.x, line[end].y - point.y) < reach);
      if (end) return void (this.moving = { line, end });
    }
    if (kind === "ratio" && this.ratioLines.length === 2) this.lines = this.lines.filter((line) => line.kind !== kind);
    this.moving = { line: { kind, from: point, to: point }, end: "to" };
    this.lines.push(this.moving.line);
  }

  move(point) {
    if (this.moving) Object.assign(this.moving.line, { [this.moving.end]: point, isAdjusted: true });
  }

  /** Lets go, and gives the line unless it was too short to keep. */
  finish() {
    const line = this.moving?.line;
    this.moving = null;
    if (line && Math.hypot(line.to.x - line.from.x, line.to.y - line.from.y) >= SHORTEST) return line;
    this.lines = this.lines.filter((other) => other !== line);
    return null;
  }

  removeLast() {
    this.moving = null;
    return this.lines.pop();
  }

  /** The heart is the shorter of the two lines, in whichever order they were drawn. */
  get ratio() {
    const [heart, chest] = this.ratioLines.map((line) => this.length(line)).sort((a, b) => a - b);
    return chest ? { heart, chest, value: (heart / chest).toFixed(2) } : null;
  }

  ratioSentence(isAp) {
    const { heart, chest, value } = this.ratio;
    const where = this.spacing?.at_detector ? ", at the detector" : "";
    const widths = this.spacing ? ` (${Math.round(heart)} mm / ${Math.round(chest)} mm${where})` : "";
    return `The cardiothoracic ratio is ${value}${widths}${isAp ? " on an AP view" : ""}.`;
  }

  /** Drawn in screen coordinates, which keeps the labels upright and readable on a flipped picture. */
  draw(context, toScreen) {
    Object.assign(context, { font: "600 12px system-ui, sans-serif", textAlign: "center", lineJoin: "round" });
    for (const line of this.lines) {
      const [from, to] = [line.from, line.to].map((point) => toScreen.transformPoint(point));
      const path = new Path2D(`M${from.x} ${from.y}L${to.x} ${to.y}`);
      for (const end of [from, to]) path.rect(end.x - 2.5, end.y - 2.5, 5, 5);
      const ratio = line === this.ratioLines[1] && this.ratio ? ` · CTR ${this.ratio.value}` : "";
      // The heart and the chest may be widest at the same height, so their labels go on opposite sides.
      const label = [this.label(line) + ratio, (from.x + to.x) / 2, (from.y + to.y) / 2 + (ratio ? 17 : -8)];
      Object.assign(context, { strokeStyle: "#000c", lineWidth: 3.5 });
      context.stroke(path);
      context.strokeText(...label);
      Object.assign(context, { strokeStyle: COLOURS[line.kind], fillStyle: COLOURS[line.kind], lineWidth: 1.5 });
      context.stroke(path);
      context.fillText(...label);
    }
  }
}
