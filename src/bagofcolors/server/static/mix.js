// A mix is [{color, share}]: names or hex codes, with whole percentages that add up to 100.

import { link } from "./route.js";

export const MOST_COLORS = 5;
export const LEAST_SHARE = 5;

// Names that the server knows, each with a shade to draw it in. A name finds all its shades; hex is exact.
export const NAMED = {
  pink: "#f0a3bd", peach: "#f8bf9c", cream: "#f5ecd2", mint: "#a8e0c2", "sky blue": "#93c6ec", lavender: "#bfb0e3", white: "#fbfbf9",
  red: "#d1302f", orange: "#ec7d27", yellow: "#f3d03e", green: "#3c9553", blue: "#2f64c6", purple: "#7c44a6", beige: "#d7c3a3",
  magenta: "#cc2f86", rust: "#ad4f28", mustard: "#cfa02c", olive: "#74753a", turquoise: "#38bfc0", denim: "#4a6a8f", grey: "#8b8b8b",
  maroon: "#701f2e", brown: "#6e4730", khaki: "#b3a47b", "forest green": "#24492f", teal: "#1c7878", navy: "#1f2a4c", black: "#171717",
};

export const paintOf = (color) => (Object.hasOwn(NAMED, color) ? NAMED[color] : color);

export function balanced(mix) {
  const total = mix.reduce((sum, { share }) => sum + share, 0);
  const scaled = mix.map(({ color, share }) => ({ color, share: Math.max(Math.round((100 * share) / total), LEAST_SHARE) }));
  const [largest] = [...scaled].sort((a, b) => b.share - a.share);
  if (largest) largest.share += 100 - scaled.reduce((sum, { share }) => sum + share, 0);
  return scaled;
}

export function parseMix(text) {
  const entries = text.split(",").filter(Boolean).slice(0, MOST_COLORS).map((entry) => entry.split(":"));
  return balanced(entries.map(([color, share]) => ({ color, share: Math.max(Number(share) || 1, 1) })));
}

export const mixText = (mix) => mix.map(({ color, share }) => `${color}:${share}`).join(",");

/** The search for a picture's own colours. */
export function mixLink(colors) {
  const mix = colors.slice(0, MOST_COLORS).map(({ hex, share }) => ({ color: hex, share }));
  return link({ colors: mixText(balanced(mix)) });
}
