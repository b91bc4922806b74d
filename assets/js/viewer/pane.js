// One picture on screen, with its overlays and the text in its corners.

import { el, fill } from "../dom.js";
import { joined, percent } from "../words.js";
import { placement, plainLook, plainPose, transformedBox } from "./display.js";
import { Measurements } from "./measure.js";
import { loadPicture, Painter } from "./picture.js";

const GUIDE = "#6cb6ff";

export class Pane {
  picture = null;
  /** The pane whose look this one shares while they are linked. */
  leader = null;
  heat = null;
  /** Boxes in fractions of the picture, each perhaps with a label. */
  regions = [];
  /** Where the keyboard is about to place a ruler's end, on screen. */
  crosshair = null;
  #settings = new Map();
  #painter = new Painter();
  #frame = 0;

  constructor(label) {
    this.canvas = el("canvas", { tabindex: 0, role: "img", "aria-label": label });
    this.patient = el("div", { class: "corner top left identifying" });
    this.study = el("div", { class: "corner top right identifying" });
    this.position = el("div", { class: "corner bottom left identifying" });
    this.readout = el("div", { class: "corner bottom right" });
    this.marks = el("div", { class: "marks" });
    this.message = el("p", { class: "message" });
    const overlays = [this.patient, this.study, this.position, this.readout, this.marks, this.message];
    this.node = el("div", { class: "pane" }, this.canvas, overlays);
    this.resizing = new ResizeObserver(() => this.#paint());
    this.resizing.observe(this.canvas);
    this.show(null);
  }

  get look() {
    return (this.leader ?? this).own.look;
  }

  get toScreen() {
    const { clientWidth, clientHeight } = this.canvas;
    const spacing = this.view.spacing ?? { row_mm: this.view.pixel_aspect ?? 1, column_mm: 1 };
    return placement(this.picture, spacing, this.look, this.own.pose, clientWidth, clientHeight);
  }

  /** Each view keeps its own look, pose and measurements while its case is open. */
  async show(view, message = "") {
    if (view && view.pixels === this.view?.pixels) return this.#label(view);
    const key = view?.pixels;
    if (!this.#settings.has(key)) {
      this.#settings.set(key, { look: plainLook(), pose: plainPose(), measurements: new Measurements(view?.spacing) });
    }
    Object.assign(this, { view, picture: null, own: this.#settings.get(key) });
    this.#label(view);
    this.message.textContent = view ? "Loading…" : message;
    this.#paint();
    if (!view) return;
    const picture = await loadPicture(key).catch((error) => error);
    if (this.view !== view) return;
    this.message.textContent = picture instanceof Error ? picture.message : "";
    if (!(picture instanceof Error)) this.picture = picture;
    this.#paint();
  }

  forget() {
    this.#settings.clear();
    this.show(null);
  }

  remove() {
    this.resizing.disconnect();
    this.node.remove();
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#paint();
    });
  }

  #label(view) {
    for (const corner of ["patient", "study", "position"]) {
      fill(this[corner], view?.corners[corner]?.filter(Boolean).map((line) => el("div", {}, line)));
    }
  }

  #paint() {
    const { canvas, picture, look } = this;
    const density = window.devicePixelRatio;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * density));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d", { alpha: false });
    context.resetTransform();
    context.clearRect(0, 0, width, height);
    this.#describe();
    if (!picture || !width || !height) return;

    const { toScreen } = this;
    const toDevice = new DOMMatrix().scale(density).multiply(toScreen);
    const visible = transformedBox(toDevice.inverse(), 0, 0, width, height);
    context.setTransform(toDevice);
    this.#painter.paint(context, picture, visible, Math.hypot(toDevice.a, toDevice.b), look);
    if (this.heat) {
      context.globalAlpha = this.heat.opacity;
      context.drawImage(this.heat.picture, 0, 0, picture.width, picture.height);
      context.globalAlpha = 1;
    }
    context.setTransform(density, 0, 0, density, 0, 0);
    this.#drawGuides(context, toScreen);
    this.own.measurements.draw(context, toScreen);
  }

  #drawGuides(context, toScreen) {
    Object.assign(context, { strokeStyle: GUIDE, lineWidth: 1.5 });
    for (const { box: [left, top, right, bottom], label } of this.regions) {
      const box = transformedBox(toScreen.scale(this.picture.width, this.picture.height), left, top, right, bottom);
      context.strokeStyle = "#000a";
      context.strokeRect(box.x, box.y, box.width, box.height);
      context.strokeStyle = GUIDE;
      context.setLineDash([6, 4]);
      context.strokeRect(box.x, box.y, box.width, box.height);
      context.setLineDash([]);
      if (label) this.#drawLabel(context, label, box);
    }
    if (this.crosshair) context.stroke(new Path2D(`M${this.crosshair.x - 10} ${this.crosshair.y}h20m-10 -10v20`));
  }

  #drawLabel(context, label, box) {
    context.save();
    Object.assign(context, { font: "600 12px system-ui, sans-serif", textAlign: "center", lineJoin: "round" });
    Object.assign(context, { strokeStyle: "#000c", lineWidth: 3.5, fillStyle: GUIDE });
    const at = [box.x + box.width / 2, box.y > 20 ? box.y - 6 : box.bottom + 15];
    context.strokeText(label, ...at);
    context.fillText(label, ...at);
    context.restore();
  }

  #describe() {
    const { picture, look, own } = this;
    if (picture) this.canvas.dataset.shown = this.view.pixels;
    else delete this.canvas.dataset.shown;
    const levels = `W ${percent(look.width)} L ${percent(look.level)}`;
    this.readout.textContent = picture ? `${levels}\nZoom ${percent(look.zoom)}` : "";
    const turned = own.pose.turns && `Rotated ${90 * own.pose.turns}°`;
    this.marks.textContent = picture ? joined(own.pose.flipped && "Flipped", turned, look.inverted && "Inverted") : "";
  }
}
