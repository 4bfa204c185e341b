// The opening view: everything in the index, a page at a time.

import { ask } from "./api.js";
import { el, failure, notice } from "./dom.js";
import { grid, sentinel, tile } from "./grid.js";
import { count } from "./words.js";

const PAGE = 60;

export function collectionView() {
  const items = [];
  const tiles = grid();
  const title = el("h1", {}, "Your pictures");
  const hint = "Click one for more like it, or drop or paste a picture anywhere.";
  const foot = el("div");
  const node = el("section", { class: "wide" }, el("div", { class: "heading" }, title, el("p", {}, hint)), tiles, foot);

  /** Whether there may be more. */
  async function nextPage() {
    try {
      const { images } = await ask("api/images", { offset: items.length, limit: PAGE, palettes: true });
      tiles.append(...images.map((item) => tile(item, items.push(item) - 1)));
      if (!items.length) {
        const command = el("code", {}, "boc index ~/Pictures");
        node.replaceChildren(notice("image", "No pictures yet", "Add a folder, then reload this page.", command));
      }
      return images.length === PAGE;
    } catch (error) {
      foot.replaceChildren(failure(error, resume));
      return false;
    }
  }

  async function resume() {
    foot.replaceChildren();
    if (await nextPage()) foot.append(sentinel(nextPage));
  }

  ask("api/info").then(
    ({ images, offline }) => {
      title.textContent = count(images, "picture") + (offline ? `, ${offline.toLocaleString("en")} offline` : "");
    },
    () => {}, // the list fails in the same way, and says so
  );
  return { tab: "pictures", title: "Pictures", node, items, ready: resume() };
}
