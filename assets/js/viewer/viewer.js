// The open case's pane, the pinned cases' panes beside it, and what is drawn over them.

import { address, latestOnly } from "../api.js";
import { $, button, el, fill, isPressed, press } from "../dom.js";
import { addSentence } from "../editor/editor.js";
import { state, update, watch } from "../state.js";
import { capital } from "../words.js";
import { attachGestures, isMeasuring } from "./gestures.js";
import { heatPicture } from "./heat.js";
import { ratioSentenceIn } from "./measure.js";
import { Pane } from "./pane.js";
import { loadPicture } from "./picture.js";
import { chooseTool, currentTool, setUpToolbar, showSettings } from "./toolbar.js";

const VIEWS_PRELOADED = 3;
const pinned = new Map();
const askForHeat = latestOnly();
let main;
let active;
let heatMaps = [];

const panes = () => [main, ...pinned.values()];

const viewer = {
  tool: currentTool,
  active: () => active,
  touched(pane) {
    active = pane;
    viewer.changed();
  },
  changed() {
    for (const pane of panes()) {
      pane.node.classList.toggle("active", pane === active && pinned.size > 0);
      pane.redraw();
    }
    showSettings(active);
    $("hint").textContent = hint();
  },
  measured(pane, line) {
    const { measurements } = pane.own;
    if (pane !== main || line?.kind !== "ratio" || !measurements.ratio) return;
    addSentence("findings", measurements.ratioSentence, ratioSentenceIn(state.edit?.sections.findings ?? ""));
  },
};

function hint() {
  const { ratioLines, lines, moving } = active.own.measurements;
  if (!active.picture || !isMeasuring(currentTool())) return "";
  if (currentTool() === "ruler") return lines.length ? "" : "Drag between two points";
  const drawn = ratioLines.length - (moving ? 1 : 0);
  return ["Draw across the heart at its widest", "Now draw across the inside of the chest"][drawn] ?? "";
}

function newPane(label) {
  const pane = new Pane(label);
  attachGestures(pane, viewer);
  return pane;
}

const projectionOf = (index) => state.analysis?.views[index]?.projection ?? state.study.views[index].projection;

/** A file that names no view position is labelled with what the model takes it for. */
const viewName = (index) => state.study.views[index].position || capital(projectionOf(index) ?? `view ${index + 1}`);

export const preload = (views) => views.slice(0, VIEWS_PRELOADED).forEach((view) => loadPicture(view.pixels));

export const nextView = () => state.study && update({ view: (state.view + 1) % state.study.views.length });

export function removeMeasurement() {
  active.own.measurements.removeLast();
  viewer.changed();
}

export const focusViewer = () => active.canvas.focus();

function showViews() {
  const views = state.study?.views ?? [];
  const choice = (view, index) =>
    button(
      [el("img", { src: address(view.thumbnail), alt: "", loading: "lazy" }), viewName(index)],
      () => update({ view: index }),
      { "data-key": index, "data-view": index, "aria-label": `View ${index + 1}: ${viewName(index)}` },
    );
  fill($("views"), views.length > 1 && views.map(choice));
}

function showPanes() {
  const view = state.study?.views[state.view];
  for (const choice of $("views").children) press(choice, Number(choice.dataset.view) === state.view);
  main.show(view && { ...view, corners: { ...view.corners, position: [viewName(state.view)] } });
  for (const [pin, pane] of pinned) {
    if (state.pins.includes(pin)) continue;
    pane.remove();
    pinned.delete(pin);
    if (active === pane) active = main;
  }
  for (const pin of state.pins) {
    if (!pinned.has(pin)) pinned.set(pin, newPane(`Pinned image: ${pin.title}`));
    const pane = pinned.get(pin);
    const like = pin.views.find((other) => other.projection === projectionOf(state.view)) ?? pin.views[0];
    pane.leader = isPressed($("link")) ? main : null;
    if (!pane.node.isConnected) $("panes").append(pane.node);
    pane.show(like, "This case's images are not on this machine.");
  }
  $("link").hidden = !pinned.size;
  showOverlays();
}

function showOverlays() {
  const picture = heatMaps[state.view];
  const region = state.sentence?.region;
  main.heat = picture && { picture, opacity: $("opacity").value / 100 };
  main.region = region?.view === state.view ? region : null;
  $("heat").hidden = !picture;
  viewer.changed();
}

async function loadHeatMaps() {
  const { finding, study } = state;
  heatMaps = [];
  showOverlays();
  const grids = finding && (await askForHeat(`cases/${study.id}/heat-maps`, { finding }));
  if (!grids || finding !== state.finding || study !== state.study) return;
  heatMaps = grids.map(heatPicture);
  $("heat-name").textContent = capital(finding);
  showOverlays();
}

function toggleLink() {
  for (const pane of pinned.values()) pane.own.look = { ...pane.look };
  press($("link"), !isPressed($("link")));
  showPanes();
}

export function setUpViewer() {
  active = main = newPane("Radiograph");
  $("panes").append(main.node);
  main.node.append($("heat"));
  setUpToolbar(viewer);
  $("link").onclick = toggleLink;
  $("opacity").oninput = showOverlays;
  $("hide-heat").onclick = () => update({ finding: null });
  watch(["study"], () => {
    main.forget();
    if (isMeasuring(currentTool())) chooseTool("window");
    preload(state.study?.views ?? []);
  });
  watch(["study", "analysis"], showViews);
  watch(["study", "analysis", "view", "pins"], showPanes);
  watch(["sentence"], showOverlays);
  watch(["finding"], loadHeatMaps);
}
