// The charts' colours. styles/base.css has the same ones for the rest of the page.

export const INK = "#18211f";
export const MUTED = "#5f6b68";
export const LINE = "#e6e8e5";
export const EDGE = "#9fb0ac";
export const ACCENT = "#0d7566";
export const HIGHLIGHT = "#d9480f";
export const RAMP = ["#e9f5f1", "#a9dccf", "#56b3a0", "#17836f", "#084b42"];

const OTHER = "#9aa3a1";
const PALETTE = [
  "#2f9e6e",
  "#3b7dd8",
  "#f0a020",
  "#8a63d2",
  "#e2567a",
  "#1fb2c4",
  "#a9713c",
  "#9cb82e",
  "#33479b",
  "#ee8fc6",
  "#b3362d",
];

/** Colours for the shop's departments, or its aisles if it has none. Small ones share a grey. */
export function colouring(overview) {
  const level = overview.levels.at(-1);
  const named = new Map(PALETTE.map((colour, i) => [overview.groups[i]?.name, colour]));
  const ofGroup = (name) => named.get(name) ?? OTHER;
  return { level, ofGroup, of: (product) => (level ? ofGroup(product[level]) : "#2a9683") };
}
