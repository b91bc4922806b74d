// @ts-check
// Macros that everybody has, and their fields in square brackets.

/** @typedef {{name: string, text: string, isStarter?: boolean}} Macro */

const TEXTS = {
  ett: "Endotracheal tube with its tip [distance] cm above the carina.",
  ngt: "Enteric tube with its tip in the [place].",
  line: "[Side] central venous catheter with its tip in the [place].",
  drain: "[Side] chest tube with its tip at the [place].",
  nodule: "[Size] mm nodule in the [lobe] lobe. CT is recommended in [interval].",
  icu: "Lines and tubes: [devices].\nLungs: [lungs].\nPleura: [pleura].\nHeart and mediastinum: [heart].",
};

/**
 * The user's own macro takes the place of a starter with its name.
 * @type {(own: Macro[]) => Macro[]}
 */
export const withStarters = (own) => [
  ...own,
  ...Object.entries(TEXTS)
    .filter(([name]) => !own.some((macro) => macro.name.toLowerCase() === name))
    .map(([name, text]) => ({ name, text, isStarter: true })),
];

/**
 * Selects the first field in that part of the text, so that typing fills it. False if there is none.
 * @type {(area: HTMLTextAreaElement, from: number, to?: number) => boolean}
 */
export function selectField(area, from, to) {
  const field = /\[[^[\]\n]{0,80}\]/.exec(area.value.slice(from, to));
  if (field) area.setSelectionRange(from + field.index, from + field.index + field[0].length);
  return Boolean(field);
}
