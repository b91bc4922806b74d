// @ts-check
// What the server sends for teaching.

/**
 * @typedef {{ id: string, name: string, cases: number, seen: number, has_case: boolean }} Collection
 * @typedef {{ name: string, group: string, sides: string[], needs_side: boolean }} Term
 * @typedef {{ pixels: string, thumbnail: string, position: string }} View
 * @typedef {{ path: string, id?: string, patient: string, views: View[] }} Question
 * @typedef {Question & { number: number, case_id: ?string, title: ?string, cleared: boolean, annotations: number }} Member
 * @typedef {Record<string, ?string>} Calls The findings that the reader names, each with its side.
 * @typedef {{ finding: string, outcome: string, side: ?string, called: ?string, called_side: ?string, reason: string }} Mark
 *
 * @typedef {object} Revealed
 * @property {Record<string, string>} report
 * @property {{ finding: string, side: ?string, hedged: boolean }[]} present
 * @property {string} basis
 * @property {import("../viewer/annotations.js").Annotation[]} annotations
 * @property {Mark[]} [marks] There are none when a teacher only looks.
 * @property {boolean} [counted]
 * @property {string} [source]
 */

export {};
