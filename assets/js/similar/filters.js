// @ts-check
// The strip's words and filters, which serve the search for similar cases and browsing alike.

import { $, button, debounce, el, fill, isPressed, option, press } from "../dom.js";
import { state, watch } from "../state.js";
import { capital } from "../words.js";

/** @type {(id: string) => HTMLInputElement} */
const input = (id) => /** @type {HTMLInputElement} */ ($(id));

/** @type {(label: string, choices: [string, string][]) => HTMLSelectElement} */
const select = (label, choices) =>
  el("select", { "aria-label": `Filter by ${label}` }, option("", `Any ${label}`), choices.map(([value, text]) => option(value, text)));

const MORE = {
  side: select("side", ["left", "right", "bilateral"].map((side) => [side, capital(side)])),
  severity: select("severity", [["mild", "Mild or small"], ["moderate", "Moderate"], ["severe", "Severe or large"]]),
  collection: select("collection", []),
};
const toggle = button("Filters", null, { id: "toggle-filters", class: "quiet", "aria-controls": "similar-filters", "aria-pressed": "false" });
const clear = button("Clear", null, { class: "quiet", "aria-label": "Clear the filters" });
const controls = () => [input("similar-words"), input("similar-finding"), ...Object.values(MORE)];

/** The row under the header. */
export const filterRow = el("div", { id: "similar-filters", role: "group", "aria-label": "More filters" }, Object.values(MORE), clear);

export function query() {
  const [relation, finding] = input("similar-finding").value.split(":");
  const more = Object.entries(MORE).map(([name, { value }]) => [name, value || null]);
  return { words: input("similar-words").value, ...(finding && { [relation]: [finding] }), ...Object.fromEntries(more) };
}

export const isFiltered = () => controls().some(({ value }) => value.trim());

/** @param {{name: string, title: string, size: number}[]} collections */
export function offerCollections(collections) {
  const { value } = MORE.collection;
  fill(MORE.collection, option("", "Any collection"), collections.map(({ name, title, size }) => option(name, `${title} (${size.toLocaleString()})`)));
  MORE.collection.value = collections.some(({ name }) => name === value) ? value : "";
}

/** A filter that is out of sight is counted on the button. */
function show() {
  const set = Object.values(MORE).filter(({ value }) => value).length;
  toggle.textContent = set ? `Filters (${set})` : "Filters";
  toggle.hidden = !state.study;
  filterRow.hidden = Boolean(state.study) && !isPressed(toggle);
  clear.hidden = !isFiltered();
}

/** A side or a severity that the chosen finding cannot have would match nothing. */
function suitFinding() {
  const [relation, finding] = input("similar-finding").value.split(":");
  for (const kind of /** @type {const} */ (["side", "severity"])) {
    MORE[kind].disabled = relation === "having" && !state.session.vocabulary[finding][kind].length;
    if (MORE[kind].disabled) MORE[kind].value = "";
  }
}

function reset() {
  for (const control of controls()) control.value = "";
  suitFinding();
  show();
}

/** @param {() => void} search */
export function setUpFilters(search) {
  const names = Object.keys(state.session.vocabulary).sort();
  /** @type {(relation: string, word: string) => HTMLElement} */
  const choices = (relation, word) => el("optgroup", { label: word }, names.map((name) => option(`${relation}:${name}`, `${word} ${name}`)));
  const changed = () => {
    suitFinding();
    show();
    search();
  };
  $("similar-finding").append(choices("having", "With"), choices("lacking", "Without"));
  $("similar-finding").after(toggle);
  $("references").before(filterRow);
  Object.assign($("similar-words"), { placeholder: "Search reports", title: "Such as “left pneumothorax” or “mass without effusion”", oninput: debounce(changed, 200) });
  for (const control of controls().slice(1)) control.onchange = changed;
  toggle.onclick = () => {
    press(toggle, !isPressed(toggle));
    show();
  };
  clear.onclick = () => {
    reset();
    $("similar-words").focus();
    search();
  };
  watch(["study"], reset);
}
