// @ts-check
// Where each finding lies in the diagram of the chest, which is 100 units square.

/** @typedef {{finding: string, side: ?string, zone: ?string, severity: ?string, hedged: boolean}} Statement */
/**
 * @typedef {object} Shape
 * @property {string} path
 * @property {[number, number]} at Where its number goes.
 * @property {"line" | "wash"} [style] A wash covers a whole lung, and so claims no spot in it.
 */

/** The patient's right lung, on the image's left. Every sided shape is drawn here, and mirrored for the left. */
export const LUNG = "M39 19C27 18 13 44 11 80C18 70 34 68 45 73C45 58 46 42 45 28C44 22 42 19 39 19Z";
export const HEART = "M45 34H55C60 36 58 43 58 48C66 54 72 64 69 73C61 78 47 77 41 73C38 64 41 55 45 49Z";
export const AIRWAY = "M50 14V40M50 40L43 47M50 40L57 47";

/** @type {(x: number, y: number, across: number, down?: number) => Shape} */
const oval = (x, y, across, down = across) => ({
  path: `M${x - across} ${y}a${across} ${down} 0 1 0 ${2 * across} 0a${across} ${down} 0 1 0 ${-2 * across} 0Z`,
  at: [x, y],
});

/** @type {(path: string, x: number, y: number) => Shape} */
const line = (path, x, y) => ({ path, at: [x, y], style: "line" });

/** @type {Shape} */
const WHOLE_LUNG = { path: LUNG, at: [33, 40], style: "wash" };
/** @type {Record<string, [number, number]>} */
const ZONES = { upper: [35, 31], middle: [30, 47], lower: [27, 63] };
/** @type {Record<string, Shape>} */
const FLUID = {
  small: { path: "M12 68C14 71 19 71 25 71C19 73 14 76 11 80Z", at: [15, 78] },
  moderate: { path: "M14 58C20 66 34 66 45 65V73C34 68 18 70 11 80Z", at: [17, 69] },
  large: { path: "M19 42C25 51 36 52 45 50V73C34 68 18 70 11 80C12 66 15 52 19 42Z", at: [17, 66] },
};
/** @type {Record<string, Shape>} */
const AIR = {
  small: { path: "M39 19C33 19 27 25 23 34C30 26 38 23 44 25C43 21 41 19 39 19Z", at: [27, 22] },
  moderate: { path: "M39 19C29 18 18 37 13 62C22 41 32 27 45 28C44 22 42 19 39 19Z", at: [23, 28] },
  large: { path: "M39 19C27 18 13 44 11 80C15 74 21 71 27 70C26 52 33 37 45 35C45 25 43 19 39 19Z", at: [23, 38] },
};
/** @type {Record<string, Shape>} */
const PLEURA = {
  upper: line("M43 21C37 16 29 22 23 34", 27, 21),
  middle: line("M22 36C19 42 17 48 15 56", 14, 44),
  lower: line("M14 60C12 66 11 73 11 80", 8, 68),
};

/** @type {(across: number, down: number) => (statement: Statement) => Shape} */
const inZone = (across, down) => (statement) => (statement.zone in ZONES ? oval(...ZONES[statement.zone], across, down) : WHOLE_LUNG);
const patch = inZone(9, 6);
/** @type {(y: number) => () => Shape} Outside the ribs, for what has a side and no more. */
const beside = (y) => () => oval(9, y, 3);

/** @type {Record<string, (statement: Statement) => Shape>} */
const SIDED = {
  "interstitial prominence": patch,
  opacity: patch,
  "airspace disease": patch,
  consolidation: patch,
  atelectasis: inZone(10, 2.5),
  scarring: inZone(8, 2),
  "granulomatous disease": inZone(2, 2),
  nodule: inZone(3, 3),
  mass: inZone(6, 6),
  adenopathy: () => oval(41, 46, 3.5, 5),
  "pleural effusion": ({ severity }) => FLUID[severity] ?? FLUID.moderate,
  pneumothorax: ({ severity }) => AIR[severity] ?? AIR.moderate,
  "pleural thickening": ({ zone }) => PLEURA[zone] ?? line("M43 21C30 12 14 42 11 80", 14, 44),
  "hemidiaphragm elevation": () => line("M12 74C18 61 34 59 44 66", 33, 74),
  "implanted device": beside(27),
  catheter: beside(34),
  fracture: beside(41),
  "chest tube": beside(48),
  "subcutaneous emphysema": beside(55),
};

/** @type {Record<string, Shape>} */
const CENTRAL = {
  cardiomegaly: { path: "M44 49H59C71 54 80 65 76 75C66 80 45 79 37 74C33 65 37 54 44 49Z", at: [63, 66] },
  "mediastinal widening": { path: "M42 27H58C62 34 62 42 60 48H40C38 42 38 34 42 27Z", at: [46, 36] },
  "tortuous aorta": line("M46 46C43 32 58 29 58 40C58 48 63 52 57 62", 60, 48),
  "aortic atherosclerosis": oval(56, 37, 3),
  "hiatal hernia": oval(52, 71, 6, 5),
  "endotracheal tube": line("M50 14V34", 50, 22),
  "tracheostomy tube": line("M50 19V30", 50, 22),
  "enteric tube": line("M52 14V74C52 81 58 83 64 82", 60, 82),
  "sternotomy wires": line("M47 38H53M47 45H53M47 52H53M47 59H53", 50, 48),
  scoliosis: line("M50 22C45 36 55 46 50 56S52 76 50 84", 49, 58),
};

const OF_BOTH_LUNGS = ["low lung volumes", "hyperinflation", "emphysema", "vascular congestion", "pulmonary edema"];

/**
 * None when the statement does not say where the finding is.
 * @param {Statement} statement
 * @returns {(Shape & {side?: string})[]}
 */
export function shapesOf(statement) {
  const { finding, side } = statement;
  if (finding in CENTRAL) return [CENTRAL[finding]];
  const isDiffuse = OF_BOTH_LUNGS.includes(finding);
  const shape = isDiffuse ? WHOLE_LUNG : SIDED[finding]?.(statement);
  const sides = side === "bilateral" || (isDiffuse && !side) ? ["right", "left"] : [side].filter(Boolean);
  return shape ? sides.map((each) => ({ ...shape, side: each })) : [];
}
