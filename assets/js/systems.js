// The tab in which each installed system's tags and caption for the open case stand side by side.

import { latestOnly } from "./api.js";
import { $, el, fill } from "./dom.js";
import { state, watchValues } from "./state.js";

const NONE_INSTALLED = "To see the papers' systems here, train them with: medassist reproduce";
const ask = latestOnly();

const isShown = () => $("tab-systems").getAttribute("aria-selected") === "true";
const message = (text) => el("li", { class: "nothing" }, text);

function card({ name, source, collection, tags, caption, error }) {
  return el(
    "li",
    { class: "opinion scroll", tabindex: 0, "aria-label": name },
    el("p", {}, el("strong", {}, name), " ", source && el("span", { class: "muted" }, `${source} · ${collection}`)),
    error && el("p", { class: "muted" }, error),
    tags && el("p", { class: "tags" }, tags.join("; ") || "No tags"),
    caption != null && el("p", { class: "caption" }, caption || "An empty caption"),
  );
}

async function show() {
  if (!isShown()) return;
  const { study, analysis } = state;
  if (!analysis?.findings.length) return fill($("opinions"), message("The systems' tags and captions appear here once the model has read a case."));
  fill($("opinions"), message("Asking each system…"));
  const opinions = await ask(`cases/${study.id}/systems`);
  if (opinions && study === state.study) fill($("opinions"), opinions.map(card), opinions.length < 2 && message(NONE_INSTALLED));
}

function choose(systems) {
  $("tab-systems").setAttribute("aria-selected", String(systems));
  $("tab-similar").setAttribute("aria-selected", String(!systems));
  $("similar").classList.toggle("systems", systems);
  if ($("similar").classList.contains("collapsed")) $("toggle-similar").click();
  return show();
}

export function setUpSystems() {
  $("tab-systems").hidden = state.session.systems === 0;
  $("tab-similar").onclick = () => choose(false);
  $("tab-systems").onclick = () => choose(true);
  watchValues(() => [state.study, Boolean(state.analysis?.findings.length)], show);
}
