// The open case's pane, the pinned cases' panes beside it, and what is drawn over them.

import { address, latestOnly } from "../api.js";
import { $, button, el, fill, isPressed, press } from "../dom.js";
import { addSentence } from "../editor/editor.js";
import { findingNamed, isEditable, placesOf, placesOfSentence, state, update, watch } from "../state.js";
import { capital, placeWords } from "../words.js";
import { attachGestures, isMeasuring } from "./gestures.js";
import { heatPicture } from "./heat.js";
import { hasTypedRatio, ratioSentenceIn } from "./measure.js";
import { Pane } from "./pane.js";
import { loadPicture } from "./picture.js";
import { chooseTool, currentTool, setUpToolbar, showSettings } from "./toolbar.js";

const VIEWS_PRELOADED = 3;
const pinned = new Map();
const askForHeat = latestOnly();
let main;
let active;
let heatMaps = [];
/** The measurements that the report's sentence on the ratio follows. */
let reported = null;
/** A ratio that was drawn while the model was at work, and its view. */
let early = null;

const panes = () => [main, ...pinned.values()];

const viewer = {
  tool: currentTool,
  active: () => active,
  touched(pane) {
    active = pane;
    viewer.changed();
  },
  changed() {
    offerRatio();
    for (const pane of panes()) {
      pane.node.classList.toggle("active", pane === active && pinned.size > 0);
      pane.redraw();
    }
    showSettings(active);
    $("hint").textContent = hint();
    showRatio();
  },
  measured(pane, line) {
    const { measurements } = pane.own;
    if (pane !== main || line?.kind !== "ratio" || !measurements.ratio) return;
    const isFollowed = reported === measurements && ratioSentenceIn(findingsText());
    if (!state.edit) early = { measurements, view: state.view };
    else if (isFollowed || !measurements.isProposal) reportRatio(measurements, state.view);
  },
};

const findingsText = () => state.edit?.sections.findings ?? "";

const modelRatio = (view) => (state.analysis?.ratio?.view === view ? state.analysis.ratio : null);

/** By the header alone: the model's guess earns a caution, but no word in the report. */
const isAp = (view) => state.study.views[view].position.toUpperCase() === "AP";

/** The model's lines show only while the tool is in hand. */
function offerRatio() {
  const { measurements } = main.own;
  if (currentTool() !== "ratio") measurements.withdraw(reported === measurements);
  else if (main.picture && modelRatio(state.view)) measurements.propose(modelRatio(state.view), main.picture);
}

function reportRatio(measurements, view) {
  const [sentence, standing] = [measurements.ratioSentence(isAp(view)), ratioSentenceIn(findingsText())];
  if (projectionOf(view) === "lateral" || hasTypedRatio(findingsText())) return;
  if (sentence === standing || addSentence("findings", sentence, standing)) reported = measurements;
}

function reportEarlyRatio() {
  if (!early || !state.edit) return;
  const { measurements, view } = early;
  early = null;
  if (measurements.ratio) reportRatio(measurements, view);
}

function showRatio() {
  const { measurements } = main.own;
  const isShown = currentTool() === "ratio" && active === main && measurements.ratio && !$("hint").textContent;
  $("ratio").hidden = !isShown;
  if (!isShown) return;
  const isTyped = hasTypedRatio(findingsText());
  const standing = ratioSentenceIn(findingsText());
  const source = measurements.isProposal && !measurements.isAdjusted ? ", by the model. Drag an end to correct it." : "";
  $("ratio-value").textContent = `CTR ${measurements.ratio.value}${source}`;
  $("ratio-caution").textContent = [
    (isAp(state.view) || modelRatio(state.view)?.bedside) && "An AP view magnifies the heart.",
    isTyped && "Your own sentence on the ratio stays as you typed it.",
  ].filter(Boolean).join(" ");
  $("report-ratio").textContent = standing ? "Update the report" : "Add to the report";
  $("report-ratio").hidden = !isEditable() || isTyped || standing === measurements.ratioSentence(isAp(state.view));
}

function hint() {
  const { ratioLines, lines, moving } = active.own.measurements;
  if (!active.picture || !isMeasuring(currentTool())) return "";
  if (currentTool() === "ruler") return lines.length ? "" : "Drag between two points";
  if (active === main && projectionOf(state.view) === "lateral") return "A ratio on a lateral view stays out of the report";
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
  const { measurements } = active.own;
  if (measurements.removeLast()?.kind === "ratio" && measurements === reported) {
    const standing = ratioSentenceIn(findingsText());
    reported = null;
    if (standing && isEditable()) addSentence("findings", "", standing);
  }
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
  main.show(view && { ...view, corners: { ...view.corners, position: [viewName(state.view)] } }).then(viewer.changed);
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

function labelOf(place) {
  const { status, needs_look } = findingNamed(place.name);
  const hedge = needs_look ? "look for" : status === "uncertain" && "possible";
  return capital([hedge, placeWords(place), place.name].filter(Boolean).join(" "));
}

/** The places of the chosen finding and of the chosen sentence. A sentence that has none has its region. */
function regions() {
  const { finding, sentence } = state;
  const ofSentence = sentence ? placesOfSentence(sentence) : [];
  const places = [...placesOf(finding), ...ofSentence.filter(({ name }) => name !== finding)];
  const boxes = places.map((place) => ({ ...place, label: labelOf(place) }));
  const region = !ofSentence.length && sentence?.region;
  return region ? [...boxes, { view: region.view, box: [region.left, region.top, region.right, region.bottom] }] : boxes;
}

function showOverlays() {
  const picture = heatMaps[state.view];
  main.heat = picture && { picture, opacity: $("opacity").value / 100 };
  main.regions = regions().filter(({ view }) => view === state.view);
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
  $("report-ratio").onclick = () => {
    reportRatio(main.own.measurements, state.view);
    focusViewer();
  };
  watch(["study"], () => {
    reported = early = null;
    main.forget();
    if (isMeasuring(currentTool())) chooseTool("window");
    preload(state.study?.views ?? []);
  });
  watch(["study", "analysis"], showViews);
  watch(["study", "analysis", "view", "pins"], showPanes);
  watch(["sentence"], showOverlays);
  watch(["edit"], reportEarlyRatio);
  watch(["edit", "record"], showRatio);
  watch(["finding"], loadHeatMaps);
}
