// A mix is [{color, hex, share}]: a name or hex code, the shade to draw it in, and percentages that add up to 100.

import { ask } from "./api.js";
import { current, filtersOf, link } from "./route.js";

export const MOST_COLORS = 5;
export const LEAST_SHARE = 5;

// Names that the server knows, each with a shade to draw it in. A name finds all its shades; hex is exact.
export const NAMED = {
  pink: "#f0a3bd", peach: "#f8bf9c", cream: "#f5ecd2", mint: "#a8e0c2", "sky blue": "#93c6ec", lavender: "#bfb0e3", white: "#fbfbf9",
  red: "#d1302f", orange: "#ec7d27", yellow: "#f3d03e", green: "#3c9553", blue: "#2f64c6", purple: "#7c44a6", beige: "#d7c3a3",
  magenta: "#cc2f86", rust: "#ad4f28", mustard: "#cfa02c", olive: "#74753a", turquoise: "#38bfc0", denim: "#4a6a8f", grey: "#8b8b8b",
  maroon: "#701f2e", brown: "#6e4730", khaki: "#b3a47b", "forest green": "#24492f", teal: "#1c7878", navy: "#1f2a4c", black: "#171717",
};

export const paintOf = (color, otherwise = color) => (Object.hasOwn(NAMED, color) ? NAMED[color] : otherwise);

export const painted = (mix) => mix.map(({ hex, share }) => ({ hex, share: share / 100 }));

/** With whole percentages, none too small to be dragged. */
export function balanced(mix) {
  const total = mix.reduce((sum, { share }) => sum + share, 0);
  const scaled = mix.map((entry) => ({ ...entry, share: Math.max(Math.round((100 * entry.share) / total), LEAST_SHARE) }));
  for (let excess = scaled.reduce((sum, { share }) => sum + share, 0) - 100; mix.length && excess; excess -= Math.sign(excess)) {
    scaled.reduce((largest, entry) => (entry.share > largest.share ? entry : largest)).share -= Math.sign(excess);
  }
  return scaled;
}

/** The server reads the text, so that the page takes exactly what the command and the API take. */
export async function readMix(colors) {
  const answer = await ask("page/colors", { colors });
  return answer.colors.map(({ color, hex, share }) => ({ color, hex: paintOf(color, hex), share: Number((100 * share).toPrecision(4)) }));
}

export const mixText = (mix) => mix.map(({ color, share }) => `${color}:${share}`).join(",");

/** The `colors` and `subject` that were last in the address. They outlast a visit to another view. */
export const lastMix = () => JSON.parse(sessionStorage.getItem("mix")) ?? { colors: "" };

export const rememberMix = (mix) => sessionStorage.setItem("mix", JSON.stringify(mix));

/** The search for some colours, such as a picture's own. */
export function mixLink(colors, subject = lastMix().subject != null) {
  const mix = colors.slice(0, MOST_COLORS).map(({ color, hex, share }) => ({ color: color ?? hex, share }));
  return link({ colors: mixText(balanced(mix)), subject: subject ? "" : null, ...filtersOf(current()) });
}
