// @ts-check
// The teacher's check of a case before it leaves: masks on its pictures, and words struck from its text.

import { address, get, post } from "../api.js";
import { button, el, fill } from "../dom.js";
import { maskableImage } from "../editor/masking.js";
import { capital, count } from "../words.js";
import { forThisScreen, once, show } from "./screen.js";

/** @import { CheckedImage, Preview } from "../editor/masking.js" */

/** @param {{ digest: string, kind: string, tokens: string[], struck: number[] }} text */
function strikableText({ digest, kind, tokens, struck: earlier }) {
  const struck = new Set(earlier);

  /** @type {(token: string, place: number) => HTMLElement | string} */
  function word(token, place) {
    if (token === "[removed]") return el("mark", {}, token);
    if (!/[\p{L}\p{N}]/u.test(token)) return token;
    const node = button(token, toggle, { class: "word", "aria-pressed": String(struck.has(place)) });
    function toggle() {
      if (!struck.delete(place)) struck.add(place);
      node.ariaPressed = String(struck.has(place));
    }
    return node;
  }

  return { digest, struck, node: el("div", {}, el("h3", {}, capital(kind)), el("p", { class: "passage" }, tokens.map(word))) };
}

/**
 * Images that have not changed keep their masks, unless the teacher asks to start again.
 * @param {Preview[]} previews
 * @param {CheckedImage[]} earlier
 * @param {import("./types.js").View[]} masked
 */
function images(previews, earlier, masked) {
  const node = el("div", { class: "stack" });
  const maskable = previews.map(maskableImage);
  let kept = earlier;

  function startAgain() {
    kept = [];
    fill(
      node,
      el("p", { class: "callout warn" }, "Drag over any name, number or date in an image to black it out. An image that you do not tick is left out."),
      el("div", { class: "key-images" }, maskable.map((image) => image.node)),
    );
  }

  const masks = count(earlier.flatMap((image) => image.masks).length, "mask");
  const summary = `The images are as they were when they were checked: ${earlier.length} of ${previews.length} included, with ${masks}.`;
  const thumbnails = () => el("div", { class: "actions" }, masked.map(({ thumbnail }) => el("img", { src: address(thumbnail), alt: "As it was checked" })));
  if (earlier.length) fill(node, el("p", { class: "callout" }, el("span", {}, summary), button("Check the images again", startAgain)), thumbnails());
  else startAgain();
  return { node, checked: () => (kept.length ? kept : maskable.map((image) => image.checked()).filter(Boolean)) };
}

/**
 * @param {import("./types.js").Member} member
 * @param {{ title: string, action: string, back: [string, () => unknown], done: () => Promise<unknown> }} options
 */
export async function showCheck({ path, views }, { title, action, back, done }) {
  const isCurrent = forThisScreen();
  const shown = await get(`${path}/check`);
  if (!isCurrent()) return;
  const pictures = images(shown.images, shown.checked, views);
  /** @type {ReturnType<typeof strikableText>[]} */
  const texts = shown.texts.map(strikableText);

  async function save() {
    const isStillCurrent = forThisScreen();
    const struck = Object.fromEntries(texts.map((text) => [text.digest, [...text.struck]]));
    await post(`${path}/check`, { views: shown.views, images: pictures.checked(), struck });
    if (isStillCurrent()) await done();
  }

  const advice = "The names, numbers and dates that MedAssist knows are removed. Click any other word that could identify somebody.";
  const words = el("div", { class: "stack scroll" }, el("p", { class: "callout warn" }, advice), texts.map(({ node }) => node));
  const side = el("aside", {}, words, el("footer", {}, el("span", { class: "gap" }), button(action, once(save), { class: "primary" })));
  show({ title, back, holdsWork: true, body: el("div", { class: "desk" }, el("div", { class: "checking scroll" }, pictures.node), side) });
}
