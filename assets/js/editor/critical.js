// @ts-check
// Asking, before a critical finding is signed, who was told of it and when.

import { el } from "../dom.js";
import { capital } from "../words.js";

/** As a `datetime-local` field holds it. */
const localNow = () => new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/** @returns {{node: HTMLElement, askFor: (findings: string[]) => void, sentence: () => string}} */
export function communication() {
  const who = el("input", { maxlength: 100, placeholder: "Leave empty if nobody has been told", oninput: () => (when.required = isAnswered()) });
  const when = el("input", { type: "datetime-local", value: localNow() });
  const question = el("p");
  const node = el(
    "section",
    { class: "callout warn critical", "aria-label": "Critical finding", hidden: true },
    question,
    el("label", { class: "pair" }, "Told to", who),
    el("label", { class: "pair" }, "When", when),
  );
  const isAnswered = () => !node.hidden && who.value.trim() !== "";
  return {
    node,
    askFor(findings) {
      node.hidden = !findings.length;
      when.required = isAnswered();
      question.textContent = `Critical: ${capital(findings.join(", "))}. Your answer is added to the Impression.`;
    },
    sentence: () => (isAnswered() ? `Critical result communicated to ${who.value.trim()} on ${when.value.replace("T", " at ")}.` : ""),
  };
}
