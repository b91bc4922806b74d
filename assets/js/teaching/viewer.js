// @ts-check
// The room's pane with a toolbar of its own. What the reader measures on it is not saved.

import { button, el, fill, iconButton, option, press } from "../dom.js";
import { plainLook, PRESETS, zoomBy } from "../viewer/display.js";
import { attachGestures } from "../viewer/gestures.js";
import { Pane } from "../viewer/pane.js";
import { Sheet } from "../viewer/sheet.js";

/** @import { Annotation } from "../viewer/annotations.js" */

const ZOOM_STEP = 1.25;

export class TeachingViewer {
  /** Whether the reader has had an image to read. */
  hasShown = false;
  #sheet = new Sheet();
  #tool = "window";
  #index = 0;
  #pane = new Pane("Case to read");
  #tools = el("div", { role: "toolbar", "aria-label": "Tools for the case to read" });
  /** @type {Record<string, () => unknown>} The room's own keys. */
  #keys = {
    w: () => this.#chooseTool("window"),
    p: () => this.#chooseTool("pan"),
    m: () => this.#chooseTool("ruler"),
    k: () => this.#chooseTool("ratio"),
    delete: () => this.#removeLine(),
    backspace: () => this.#removeLine(),
    v: () => this.#showView((this.#index + 1) % this.views.length),
    a: () => (this.#pane.hidesAnnotations = !this.#pane.hidesAnnotations),
    i: () => (this.#pane.look.inverted = !this.#pane.look.inverted),
    "+": () => zoomBy(this.#pane.look, ZOOM_STEP),
    "=": () => zoomBy(this.#pane.look, ZOOM_STEP),
    "-": () => zoomBy(this.#pane.look, 1 / ZOOM_STEP),
    0: () => Object.assign(this.#pane.look, plainLook()),
    ...Object.fromEntries(Object.keys(PRESETS).map((name, index) => [index + 1, () => this.#choosePreset(name)])),
  };
  #preset = el("select", { "aria-label": "Window of the case to read" }, Object.keys(PRESETS).map((name) => option(name)), el("option", { hidden: true }, "Custom"));
  /** @type {[HTMLElement, () => boolean][]} */
  #toggles = [];

  /** @param {import("./types.js").Question} question */
  constructor({ views, patient }) {
    this.views = views.map((view, index) => ({ ...view, index, sheet: this.#sheet, corners: { patient: [patient], position: [view.position] } }));
    this.node = el("div", { class: "light-box" }, this.#tools, this.#pane.node);
    attachGestures(this.#pane, {
      tool: () => this.#tool,
      touched() {},
      changed: () => this.#changed(),
      drawing: () => (this.#tool === "ruler" || this.#tool === "ratio" ? this.#sketch : null),
      waitsForClick: () => !this.#sketch.moving.before,
      finish: () => this.#sketch.finish(),
    });
    this.#preset.onchange = () => this.#act(() => this.#choosePreset(this.#preset.value));
    this.#fillTools();
    this.#showView(0);
  }

  /** @returns {import("../viewer/sketch.js").Sketch} */
  get #sketch() {
    return this.#pane.own.sketch;
  }

  focus() {
    this.#pane.canvas.focus();
  }

  remove() {
    this.#pane.remove();
  }

  /** Goes to a view that has some, if this one has none. @param {Annotation[]} annotations */
  annotate(annotations) {
    // Ids from a file may repeat.
    this.#sheet.stored = annotations.map((each, place) => ({ ...each, id: `teacher's ${place}` }));
    this.#pane.hidesAnnotations = false;
    if (annotations.length && !annotations.some(({ view }) => view === this.#index)) this.#showView(annotations[0].view);
    this.#fillTools();
    this.#changed();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const action = this.#keys[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || /** @type {Element} */ (event.target).matches("input")) return;
    event.preventDefault();
    this.#act(action);
  }

  /** @param {() => unknown} action */
  #act(action) {
    action();
    this.#changed();
  }

  /** @param {string} tool */
  #chooseTool(tool) {
    this.#sketch.cancel();
    [this.#tool, this.#pane.crosshair] = [tool, null];
    if (tool === "ruler" || tool === "ratio") this.#pane.hidesAnnotations = false;
  }

  #removeLine() {
    const last = this.#sketch.annotations.findLast(({ id }) => !this.#sheet.stored.some((each) => each.id === id));
    if (this.#sketch.moving) this.#sketch.cancel();
    else if (last) this.#sketch.remove(last);
  }

  /** @param {string} name */
  #choosePreset(name) {
    [this.#pane.look.level, this.#pane.look.width] = PRESETS[/** @type {keyof PRESETS} */ (name)];
  }

  /** @param {number} index */
  async #showView(index) {
    this.#sketch.cancel();
    this.#index = index;
    const loading = this.#pane.show(this.views[index]);
    this.#changed();
    await loading;
    this.hasShown ||= Boolean(this.#pane.picture);
    this.#changed();
  }

  #fillTools() {
    this.#toggles = [];
    const on = (/** @type {string} */ key) => () => this.#act(this.#keys[key]);
    const icon = (/** @type {string} */ name, /** @type {string} */ label, /** @type {string} */ key) => iconButton(name, label, on(key), { title: `${label} (${key.toUpperCase()})` });
    const toggle = (/** @type {HTMLElement} */ node, /** @type {() => boolean} */ isOn) => (this.#toggles.push([node, isOn]), node);
    const tool = (/** @type {string} */ name, /** @type {string} */ text, /** @type {string} */ key) =>
      toggle(button(text, on(key), { "data-icon": name, title: `${text} (${key.toUpperCase()})` }), () => this.#tool === name);
    const positions = this.views.map(({ position }) => position);
    const views = positions.map((position, index) => {
      const label = position && positions.filter((other) => other === position).length === 1 ? position : `${position || "View"} ${index + 1}`;
      return toggle(button(label, () => this.#showView(index), { title: "Next view (V)" }), () => this.#index === index);
    });
    fill(
      this.#tools,
      el("span", { class: "segments" }, tool("window", "Window", "w"), tool("pan", "Pan", "p"), tool("ruler", "Ruler", "m"), tool("ratio", "CTR", "k")),
      this.#preset,
      icon("zoom-out", "Zoom out", "-"),
      icon("zoom-in", "Zoom in", "+"),
      toggle(icon("invert", "Invert", "i"), () => this.#pane.look.inverted),
      icon("reset", "Reset the view", "0"),
      el("span", { class: "gap" }),
      this.#sheet.stored.length > 0 && toggle(button("Annotations", on("a"), { title: "Show or hide them (A)" }), () => !this.#pane.hidesAnnotations),
      views.length > 1 && el("span", { class: "segments", role: "group", "aria-label": "Views of the case to read" }, views),
    );
  }

  #changed() {
    const pane = this.#pane;
    const preset = Object.entries(PRESETS).find(([, [level, width]]) => level === pane.look.level && width === pane.look.width);
    this.#preset.value = preset?.[0] ?? "Custom";
    for (const [node, isOn] of this.#toggles) press(node, isOn());
    pane.node.dataset.tool = this.#tool;
    pane.redraw();
  }
}
