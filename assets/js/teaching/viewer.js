// @ts-check
// The room's pane with a toolbar of its own, and the teacher's annotations over it.

import { button, el, fill, iconButton, option, press } from "../dom.js";
import { drawAnnotations } from "../viewer/annotations.js";
import { plainLook, PRESETS, zoomBy } from "../viewer/display.js";
import { attachGestures } from "../viewer/gestures.js";
import { Pane } from "../viewer/pane.js";

/** @import { Annotation } from "../viewer/annotations.js" */

const ZOOM_STEP = 1.25;

export class TeachingViewer {
  /** Whether the reader has had an image to read. */
  hasShown = false;
  /** @type {Annotation[]} */
  #annotations = [];
  #showsAnnotations = true;
  #tool = "window";
  #index = 0;
  #pane = new Pane("Case to read");
  #layer = el("canvas", { class: "layer" });
  #tools = el("div", { role: "toolbar", "aria-label": "Tools for the case to read" });
  #resizing = new ResizeObserver(() => this.#changed());
  /** @type {Record<string, () => unknown>} The room's own keys. */
  #keys = {
    w: () => (this.#tool = "window"),
    p: () => (this.#tool = "pan"),
    v: () => this.#showView((this.#index + 1) % this.views.length),
    a: () => (this.#showsAnnotations = !this.#showsAnnotations),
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
    this.views = views.map((view) => ({ ...view, corners: { patient: [patient], position: [view.position] } }));
    this.node = el("div", { class: "light-box" }, this.#tools, this.#pane.node);
    this.#pane.canvas.after(this.#layer);
    attachGestures(this.#pane, { tool: () => this.#tool, touched() {}, measured() {}, changed: () => this.#changed() });
    this.#preset.onchange = () => this.#act(() => this.#choosePreset(this.#preset.value));
    this.#resizing.observe(this.#layer);
    this.#fillTools();
    this.#showView(0);
  }

  focus() {
    this.#pane.canvas.focus();
  }

  remove() {
    this.#resizing.disconnect();
    this.#pane.remove();
  }

  /** Goes to a view that has some, if this one has none. @param {Annotation[]} annotations */
  annotate(annotations) {
    [this.#annotations, this.#showsAnnotations] = [annotations, true];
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

  /** @param {string} name */
  #choosePreset(name) {
    [this.#pane.look.level, this.#pane.look.width] = PRESETS[/** @type {keyof PRESETS} */ (name)];
  }

  /** @param {number} index */
  async #showView(index) {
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
    const tool = (/** @type {string} */ name, /** @type {string} */ text) =>
      toggle(button(text, on(name[0]), { "data-icon": name, title: `${text} (${text[0]})` }), () => this.#tool === name);
    const positions = this.views.map(({ position }) => position);
    const views = positions.map((position, index) => {
      const label = position && positions.filter((other) => other === position).length === 1 ? position : `${position || "View"} ${index + 1}`;
      return toggle(button(label, () => this.#showView(index), { title: "Next view (V)" }), () => this.#index === index);
    });
    fill(
      this.#tools,
      el("span", { class: "segments" }, tool("window", "Window"), tool("pan", "Pan")),
      this.#preset,
      icon("zoom-out", "Zoom out", "-"),
      icon("zoom-in", "Zoom in", "+"),
      toggle(icon("invert", "Invert", "i"), () => this.#pane.look.inverted),
      icon("reset", "Reset the view", "0"),
      el("span", { class: "gap" }),
      this.#annotations.length > 0 && toggle(button("Annotations", on("a"), { title: "Show or hide them (A)" }), () => this.#showsAnnotations),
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
    const [layer, density] = [this.#layer, window.devicePixelRatio];
    Object.assign(layer, { width: layer.clientWidth * density, height: layer.clientHeight * density });
    if (!pane.picture || !this.#showsAnnotations) return;
    const context = layer.getContext("2d");
    context.scale(density, density);
    const scale = { ...this.views[this.#index], width: pane.picture.width, height: pane.picture.height };
    drawAnnotations(context, this.#annotations.filter(({ view }) => view === this.#index), pane.toScreen, scale);
  }
}
