// @ts-check
// A pinned case's pane: its views, its heat map, and a diagram for as long as it has no picture.

import { post } from "../api.js";
import { togglePin } from "../compare.js";
import { chestDiagram } from "../diagram.js";
import { $, el, fill, iconButton, option, press } from "../dom.js";
import { presentIn, state } from "../state.js";
import { capital, percent } from "../words.js";
import { Frame } from "./frame.js";
import { heatPicture } from "./heat.js";
import { Sheet, sheetOf } from "./sheet.js";

/** @typedef {{pixels: string, projection: ?string, position?: string, corners: object}} View */
/** @typedef {{name: string, probability: number, status: string}} Score */
/**
 * @typedef {object} Pin
 * @property {string} id
 * @property {string} title
 * @property {string} subtitle
 * @property {View[]} views
 * @property {string[]} findings
 * @property {import("../diagram.js").Statement[]} statements
 * @property {?{view: number, box: number[]}} [region]
 * @property {boolean} [earlier]
 * @property {boolean} [named]
 */

const NO_PICTURE = "No picture on this machine";

/**
 * What the model makes of one picture: its `lungs`, its `findings`, and the `heat` of the one that is asked for.
 * @type {(view: View, finding?: string) => Promise<{lungs: ?import("./align.js").Lungs, findings: Score[], heat: ?number[][]}>}
 */
const readingOf = (view, finding) => post(`${view.pixels.split("?")[0]}/reading`, { finding });

/**
 * Has a pane's lungs outlined, once for each view. Where that fails, the pane is simply not aligned.
 * @param {import("./pane.js").Pane} pane
 * @param {() => void} changed
 */
export async function findLungs({ view, own }, changed) {
  if (!view || view.projection === "lateral" || own.lungs !== undefined) return;
  own.lungs = null;
  const [answer] = await Promise.allSettled([readingOf(view)]);
  if (answer.status === "fulfilled") own.lungs = answer.value.lungs;
  changed();
}

export class PinnedFrame extends Frame {
  /** @type {Pin} */
  pin;
  #index = 0;
  #showsHeat = false;
  /** @type {?string} */
  #finding = null;
  #askings = 0;
  #changed;
  #unpin = iconButton("close", "", () => togglePin(this.pin));
  #choice = el("select", { class: "heat-choice", hidden: true, onchange: () => this.chooseFinding(this.#choice.value) });
  #diagram = el("div", { class: "stand-in" });

  /**
   * @param {Pin} pin
   * @param {(frame: Frame) => void} toggleEnlarged
   * @param {() => void} changed
   */
  constructor(pin, toggleEnlarged, changed) {
    super(`Pinned image: ${pin.title}`, toggleEnlarged);
    this.id = pin.id;
    this.#changed = changed;
    this.sheet = pin.earlier ? sheetOf({ ...pin, title: `Earlier study of ${state.study.title}` }) : new Sheet();
    this.bar.append(this.#unpin);
    this.pane.canvas.after(this.#diagram);
    this.pane.node.append(this.#choice);
    this.update(pin);
  }

  /** @param {Pin} pin The same case, perhaps with more of its pictures. */
  update(pin) {
    const before = this.pin;
    if (pin === before) return;
    this.pin = pin;
    if (before && !pin.earlier && pin.views.length !== before.views.length) this.sheet = new Sheet();
    fill(this.#diagram, chestDiagram(pin.statements, { labels: true }));
    Object.assign(this.#unpin, { ariaLabel: `Unpin ${this.pin.title}`, title: "Unpin" });
    this.#choice.ariaLabel = `Finding on the heat map of ${this.pin.title}`;
    const shape = (/** @type {Pin} */ { views }) => views.map(({ projection }) => projection).join();
    this.#show(before && shape(before) === shape(pin) ? this.#index : Math.max(0, this.#indexOf("frontal")));
  }

  /** @param {string} projection */
  #indexOf(projection) {
    return this.pin.views.findIndex((view) => view.projection === projection);
  }

  nextView() {
    if (this.pin.views.length > 1) this.#show((this.#index + 1) % this.pin.views.length);
  }

  /** @param {string} projection */
  showLike(projection) {
    if (this.pane.view?.projection !== projection && this.#indexOf(projection) >= 0) this.#show(this.#indexOf(projection));
  }

  /** A picture that could not be loaded may be there by now. */
  retry() {
    if (this.pane.hasFailed) this.#show(this.#index);
  }

  /** @param {boolean} isShown */
  showHeat(isShown) {
    this.#showsHeat = isShown;
    this.#finding = state.finding ?? this.#finding;
    return this.#loadHeat();
  }

  /** @param {string} finding */
  chooseFinding(finding) {
    this.#finding = finding;
    return this.#loadHeat();
  }

  /** @param {number} index */
  async #show(index) {
    const { pin, pane } = this;
    const [view, names] = [pin.views[index], pin.views.map((each, at) => each.position || capital(each.projection ?? `view ${at + 1}`))];
    const isOther = view?.pixels !== pane.view?.pixels;
    this.#index = index;
    const date = pin.earlier && el("span", { class: "identifying" }, ` ${pin.subtitle}`);
    this.describe(this.pin.title, names, index, [el("span", { class: pin.named && "identifying" }, pin.earlier ? "Earlier" : pin.title), date]);
    const isMarked = pin.region?.view === index && view?.projection !== "lateral";
    pane.regions = isMarked ? [{ box: pin.region.box, label: "Similar region", isSearch: true }] : [];
    // The bar names a library case and its view.
    const loading = pane.show(view && { ...view, corners: pin.earlier ? view.corners : {}, sheet: this.sheet, index }, NO_PICTURE);
    if (isOther) this.#loadHeat();
    this.#changed();
    await loading;
    this.#changed();
  }

  async #loadHeat() {
    const [asking, view, { findings }] = [++this.#askings, this.pin.views[this.#index], this.pin];
    this.pane.heat = null;
    this.#showHeatControls();
    if (!this.#showsHeat || !view) return;
    try {
      const wanted = this.#finding ?? findings.find((name) => presentIn(state.analysis).includes(name)) ?? findings[0];
      const reading = await readingOf(view, wanted ?? "");
      if (asking !== this.#askings) return;
      const score = (/** @type {Score} */ { status, probability }) => (status === "not assessed" ? status : `model ${percent(probability)}`);
      fill(this.#choice, reading.findings.map((each) => option(each.name, `${capital(each.name)}: ${score(each)}`)));
      this.#choice.value = this.#finding = wanted ?? reading.findings[0].name;
      this.pane.heat = { picture: heatPicture(reading.heat), opacity: /** @type {HTMLInputElement} */ ($("opacity")).valueAsNumber / 100 };
    } catch (error) {
      if (asking !== this.#askings) return;
      this.#showsHeat = false;
      throw error;
    } finally {
      this.#showHeatControls();
    }
  }

  #showHeatControls() {
    press(this.heatButton, this.#showsHeat);
    this.#choice.hidden = !this.#showsHeat || !this.#choice.value;
    this.#changed();
  }
}
