// The opening view: everything in the index, a page at a time.

import { ask } from "./api.js";
import { openInList } from "./detail.js";
import { el, notice } from "./dom.js";
import { tile } from "./grid.js";
import { pagedList } from "./pages.js";
import { conditionsOf, isFiltered, refine } from "./route.js";
import { refreshServer, server } from "./session.js";
import { count, nameOf, printable } from "./words.js";

const PAGE = 60;

function emptiness(route) {
  if (!isFiltered(route)) return notice("image", "No pictures yet", "Add a folder, and they will appear here.", el("code", {}, "boc index ~/Pictures"));
  return notice("filter", "No picture passes these filters", route.taken ? "A picture without a date passes no filter by date." : "Try another value.");
}

export function collectionView(route) {
  let start; // a bookmarked picture that lies too far down to load all before it
  let listed; // the number of pictures when the list began
  const values = new Set(); // of the field that the list shows one of each of

  function isFirstOfItsValue({ metadata }) {
    const value = Object.hasOwn(metadata, route.group ?? "") && metadata[route.group];
    return !value || (!values.has(value) && values.add(value));
  }

  async function page({ after, first } = {}) {
    const asked = ask("api/images", { after, limit: PAGE, palettes: true, ...conditionsOf(route) });
    const [{ images, next }] = await Promise.all([asked, after || refreshServer()]);
    start = first ?? start;
    if (!after || first) (listed = server.images), values.clear();
    return { items: (first ? [first, ...images] : images).filter(isFirstOfItsValue), next: next && { after: next } };
  }

  function heading({ items, next }) {
    if (!items.length) return [emptiness(route)];
    const all = count(server.images, "picture") + (server.offline ? `, ${server.offline.toLocaleString("en")} offline` : "");
    const some = `${next || start ? "At least " : ""}${items.length.toLocaleString("en")} of ${count(server.images, "picture")}`;
    const hint = [
      route.group && `The first of each ${printable(route.group)}. `,
      start && [`From ${nameOf(start)} on. `, el("a", { class: "quiet", href: location.hash.replace(/open=[^&]*/, "") }, "Go to the first")],
      listed !== server.images && ["The collection has changed. ", el("button", { class: "quiet", onclick: () => refine({}) }, "List it again")],
    ];
    return [el("h1", {}, isFiltered(route) || route.group ? some : all), el("p", {}, ...hint)];
  }

  /** The count follows the index, but no picture moves under the reader's eyes. */
  function refresh() {
    if (listed === undefined || list.failed) return;
    if (list.items.length) list.retitle();
    else if (listed !== server.images) list.restart();
  }

  /** Go on from a picture, unless a filter might leave it out. */
  async function startAt(first, offset) {
    if (isFiltered(route) || route.group) return;
    const { next } = await ask("api/images", { key: first.key, offset, limit: 1 });
    await list.restart({ first, after: next });
  }

  const list = pagedList({ page, heading, tileOf: tile, endless: true });
  return { tab: "pictures", title: "Pictures", node: list.node, refresh, ready: list.restart(), open: (handle) => openInList(list, handle, { startAt }) };
}
