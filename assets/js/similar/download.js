// @ts-check
// The download of Open-i's images, which take the diagrams' places as they arrive.

import { post } from "../api.js";
import { $, button } from "../dom.js";
import { state, update, watch, watchValues } from "../state.js";
import { pollSoon } from "../status.js";
import { megabytes } from "../words.js";

/** @typedef {import("./card.js").Other} Other */

const MOST_AT_ONCE = 200;
const stop = button("Stop", null, { class: "quiet", "aria-label": "Stop the download" });
let asked = 0;

/** @returns {Other[]} */
const fromOpeni = () => [...state.pins, ...state.neighbours].filter(({ collection }) => collection === "openi");

export async function followPictures() {
  const [ids, call] = [[...new Set(fromOpeni().map(({ id }) => id))], ++asked];
  /** @type {Record<string, Other["views"]>} */
  const now = {};
  while (ids.length) Object.assign(now, await post("library/views", { ids: ids.splice(0, MOST_AT_ONCE) }).catch(() => ({})));
  /** @type {(other: Other) => boolean} */
  const hasChanged = ({ id, collection, views }) => collection === "openi" && id in now && now[id].length !== views.length;
  /** @type {(cases: Other[]) => Other[]} */
  const renewed = (cases) => (cases.some(hasChanged) ? cases.map((other) => (hasChanged(other) ? { ...other, views: now[other.id] } : other)) : cases);
  if (call === asked) update({ neighbours: renewed(state.neighbours), pins: renewed(state.pins) });
}

function show() {
  const { running, retrying, stage, done, total, error } = state.status?.references ?? {};
  const { demo, reference_terms } = state.session;
  const bar = /** @type {HTMLProgressElement} */ ($("references-bar"));
  $("references").hidden = !(running || retrying || fromOpeni().some(({ views }) => !views.length));
  $("fetch-references").hidden = running || demo;
  stop.hidden = !(running || retrying) || demo;
  bar.hidden = !running;
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
  const progress = `${stage}${done ? `: ${megabytes(done)}` : ""}${done && total ? ` of ${megabytes(total)}` : ""}. Images appear as they arrive.`;
  const offer = `Diagrams stand in until the images are fetched (1.4 GB). ${reference_terms}`;
  $("references-text").textContent = running ? progress : retrying && !demo ? `${error} It will carry on by itself.` : error || offer;
}

export function setUpDownload() {
  /** @type {(action: string) => () => Promise<void>} */
  const send = (action) => () => post(`references/${action}`).then(pollSoon);
  $("references").append(stop);
  $("fetch-references").onclick = send("fetch");
  stop.onclick = send("stop");
  watch(["neighbours", "pins", "status"], show);
  watchValues(() => [state.status?.pictures], followPictures);
}
