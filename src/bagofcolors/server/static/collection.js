// The opening view: everything in the index, a page at a time.

import { ask } from "./api.js";
import { openInList } from "./detail.js";
import { el, notice } from "./dom.js";
import { tile } from "./grid.js";
import { pagedList } from "./pages.js";
import { isFiltered } from "./route.js";
import { refreshServer, server } from "./session.js";
import { count, nameOf } from "./words.js";

const PAGE = 60;

function emptiness({ taken, where }) {
  if (!taken && !where.length) return notice("image", "No pictures yet", "Add a folder, then reload this page.", el("code", {}, "boc index ~/Pictures"));
  return notice("filter", "No picture passes these filters", taken ? "A picture without a camera's date passes no filter by date." : "Try another value.");
}

export function collectionView(route) {
  const filters = { taken: route.taken, where: route.where };
  let start; // a bookmarked picture that lies too far down to load all before it

  async function page({ after, first } = {}) {
    const asked = ask("api/images", { after, limit: PAGE, palettes: true, ...filters });
    const [{ images, next }] = await Promise.all([asked, after || refreshServer()]);
    start = first ?? start;
    return { items: first ? [first, ...images] : images, next: next && { after: next } };
  }

  function heading({ items, next }) {
    if (!items.length) return [emptiness(route)];
    const all = count(server.images, "picture") + (server.offline ? `, ${server.offline.toLocaleString("en")} offline` : "");
    const some = `${next || start ? "At least " : ""}${items.length.toLocaleString("en")} of ${count(server.images, "picture")}`;
    const hint = start ? [`From ${nameOf(start)} on. `, el("a", { class: "quiet", href: location.hash.replace(/open=[^&]*/, "") }, "Go to the first")] : [];
    return [el("h1", {}, isFiltered(route) ? some : all), el("p", {}, hint)];
  }

  /** Go on from a picture, unless a filter might leave it out. */
  async function startAt(first, offset) {
    if (isFiltered(route)) return;
    const { next } = await ask("api/images", { key: first.key, offset, limit: 1 });
    await list.restart({ first, after: next });
  }

  const list = pagedList({ page, heading, tileOf: tile, endless: true });
  return { tab: "pictures", title: "Pictures", node: list.node, ready: list.restart(), open: (handle) => openInList(list, handle, { startAt }) };
}
