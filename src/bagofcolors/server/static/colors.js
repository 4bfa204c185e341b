// Search by a mix of colours. Results follow every change.

import { ask } from "./api.js";
import { el, notice } from "./dom.js";
import { hitList } from "./hits.js";
import { mixText, paintOf, parseMix } from "./mix.js";
import { mixer } from "./mixer.js";
import { strip } from "./picture.js";
import { amend, link } from "./route.js";
import { percent } from "./words.js";

const LEAST_SCORE = 0.01; // below it a hit is only filling the list
const IDEAS = {
  Harbour: "navy:60,white:25,red:15",
  Autumn: "rust:40,mustard:30,brown:30",
  Meadow: "green:55,sky blue:30,yellow:15",
  Blossom: "pink:55,cream:30,maroon:15",
};

const painted = (mix) => mix.map(({ color, share }) => ({ hex: paintOf(color), share: share / 100 }));

function invitation() {
  const ideas = Object.entries(IDEAS).map(([name, colors]) =>
    el("a", { href: link({ colors }) }, strip(painted(parseMix(colors))), name),
  );
  return notice("search", "Search by colour", "Pick a colour, or start from one of these.", el("div", { class: "ideas" }, ideas));
}

export function colorsView(route) {
  const wish = { mix: parseMix(route.colors), subject: "subject" in route };
  const list = hitList({
    async find(k) {
      if (!wish.mix.length) return [];
      const { hits } = await ask("api/search", { colors: mixText(wish.mix), subject: wish.subject, k, palettes: true });
      return hits.filter((hit) => hit.score >= LEAST_SCORE);
    },
    heading(hits) {
      if (!wish.mix.length) return [invitation()];
      if (!hits.length) return [notice("search", "Nothing has these colours", "Try another shade.")];
      const part = wish.subject ? "subject" : "picture";
      return [el("h1", {}, "Closest in colour"), el("p", {}, `Percentages show how much of each ${part} fits your mix.`)];
    },
    note: (hit) => percent(hit.score),
  });
  const record = () => amend({ colors: mixText(wish.mix), subject: wish.subject ? "" : null });
  let recorded = 0;
  const panel = mixer(wish, () => {
    // Browsers limit how often the address may change, and a drag would pass that.
    if (performance.now() - recorded > 400) {
      recorded = performance.now();
      record();
    }
    list.refresh();
  });
  for (const settled of ["pointerup", "click", "keyup", "change"]) panel.addEventListener(settled, record);
  return {
    tab: "colors",
    title: "Colours",
    node: el("div", { class: "split" }, panel, list.node),
    items: list.items,
    get query() {
      return { colors: painted(wish.mix), name: wish.mix.map(({ color, share }) => `${color} ${share}%`).join(", ") };
    },
    ready: list.refresh(),
  };
}
