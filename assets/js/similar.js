// The strip of similar cases and earlier studies, and the download of the reference images.

import { address, get, latestOnly, post } from "./api.js";
import { isPinned, togglePin } from "./compare.js";
import { $, button, debounce, el, fill, option } from "./dom.js";
import { state, update, watch, watchValues } from "./state.js";
import { pollSoon } from "./status.js";
import { megabytes } from "./words.js";

const ask = latestOnly();
let isSearching = false;

const isOpen = () => $("toggle-similar").getAttribute("aria-expanded") === "true";

async function search() {
  const { study } = state;
  if (!state.analysis?.findings.length || !$("k").value || !$("k").reportValidity()) return;
  const [relation, finding] = $("similar-finding").value.split(":");
  const filter = finding ? { [relation]: [finding] } : {};
  const neighbours = await ask(`cases/${study.id}/similar`, { k: Number($("k").value), words: $("similar-words").value, ...filter });
  if (!neighbours || study !== state.study) return;
  isSearching = false;
  // A pinned case may have got its images since.
  const withImages = (pin) => (!pin.views.length && neighbours.find(({ id, views }) => id === pin.id && views.length)) || pin;
  update({ neighbours, pins: state.pins.map(withImages) });
  $("neighbours").scrollTo(0, 0);
}

/** An earlier study that came in with this one may still be waiting for the model. */
async function followEarlier() {
  const { study } = state;
  if (!study?.earlier.some(({ waiting }) => waiting)) return;
  const earlier = await get(`cases/${study.id}/earlier`).catch(() => study.earlier);
  if (study !== state.study || JSON.stringify(earlier) === JSON.stringify(study.earlier)) return;
  // In place: another `study` would mean another case to every part of the room.
  study.earlier = earlier;
  // One that has turned out to be no chest is gone from the list, and loses its pin.
  update({ pins: state.pins.flatMap((pin) => (pin.waiting ? earlier.filter(({ id }) => id === pin.id) : pin)) });
}

function card(other) {
  const view = other.views.find(({ projection }) => projection === "frontal") ?? other.views[0];
  const supports = state.sentence?.neighbours?.includes(other.id);
  const face = [
    view ? el("img", { src: address(view.thumbnail), alt: "" }) : el("span", { class: "blank", "data-icon": "chest" }),
    el("strong", { class: other.named && "identifying", title: other.title }, other.title),
    el("span", { class: other.earlier && "identifying" }, other.subtitle),
    el("span", { class: "action", "data-icon": "pin" }, isPinned(other) ? "Pinned" : "Compare"),
  ];
  const attributes = { "aria-label": `Compare with ${other.title}, ${other.subtitle}`, "aria-pressed": String(isPinned(other)), "data-key": other.id };
  return el(
    "li",
    { class: ["card", other.earlier && "earlier", supports && "supports"].filter(Boolean).join(" "), onclick: () => togglePin(other) },
    // The button's click, from the keyboard too, reaches the card.
    button(face, null, attributes),
    el("p", { class: "tags", title: other.tags.join("\n") }, other.tags.join(", ") || "No tags"),
    el("p", { class: "excerpt scroll", tabindex: -1, title: other.report }, other.report),
  );
}

function emptyText() {
  if (!state.study) return "The nearest cases of the reference library appear here.";
  if (state.edit && !state.analysis?.findings.length) return "No similar cases: the model has not read this image.";
  return isSearching ? "Searching…" : "No case matches the filter.";
}

function showCards() {
  const cards = [...(state.study?.earlier ?? []), ...state.neighbours].map(card);
  fill($("neighbours"), cards, !state.neighbours.length && el("li", { class: "nothing" }, emptyText()));
}

function showReferences() {
  const { running, stage, done, total, error } = state.status?.references ?? {};
  const isLacking = state.neighbours.some((other) => !other.own && !other.views.length);
  $("references").hidden = !isOpen() || !(running || isLacking);
  $("references-bar").hidden = !running;
  $("fetch-references").hidden = running || state.session.demo;
  if (total) Object.assign($("references-bar"), { max: total, value: done });
  $("references-text").textContent = running
    ? `${stage}: ${megabytes(done)}${total ? ` of ${megabytes(total)}` : ""}`
    : error || `These cases' images are a 1.4 GB download. ${state.session.reference_terms}`;
}

function toggleStrip() {
  $("toggle-similar").setAttribute("aria-expanded", String(!isOpen()));
  $("similar").classList.toggle("collapsed", !isOpen());
  showReferences();
}

export function setUpSimilar() {
  const names = Object.keys(state.session.vocabulary).sort();
  const choices = (relation, word) => el("optgroup", { label: word }, names.map((name) => option(`${relation}:${name}`, `${word} ${name}`)));
  $("similar-finding").append(choices("having", "With"), choices("lacking", "Without"));
  $("similar-finding").onchange = search;
  $("similar-words").oninput = $("k").oninput = debounce(search, 200);
  $("toggle-similar").onclick = toggleStrip;
  $("fetch-references").onclick = async () => {
    await post("references/fetch");
    await pollSoon();
  };

  watch(["study"], () => {
    $("similar-finding").value = $("similar-words").value = "";
    if (!$("k").value || !$("k").checkValidity()) $("k").value = $("k").defaultValue;
    isSearching = true;
    update({ neighbours: [] });
  });
  watchValues(() => [Boolean(state.analysis), state.status?.references.complete], search);
  watchValues(() => [state.neighbours, state.pins, state.sentence?.neighbours, Boolean(state.edit)], showCards);
  watch(["neighbours", "status"], showReferences);
  watch(["status"], followEarlier);
}
