// A grid that grows a page at a time. What is shown is never reordered or repeated.

import { el, failure } from "./dom.js";
import { grid, sentinel } from "./grid.js";
import { handleOf } from "./route.js";

const SOUGHT_PAGES = 10; // loaded in search of a bookmarked picture

/**
 * `page(from)` gives {items, next}; `from` is the last page's `next`, which is null at the end.
 * `heading(list)` gives what goes above the grid. An `endless` list grows as it is scrolled.
 * Only one page is in flight, and restarts asked for meanwhile share the next.
 */
export function pagedList({ page, tileOf, heading, endless, waiting }) {
  const tiles = grid();
  const head = el("div", { class: "heading", role: "status" }, waiting && el("h1", {}, waiting));
  const foot = el("div");
  const button = el("button", { class: "more", onclick: showMore }, "Show more");
  const list = { node: el("section", { class: "results" }, head, tiles, foot), items: [], next: null, restart, retitle, more, seek, tileAt };
  const places = new Map(); // by handle
  let wanted, running;

  function clear() {
    list.items.length = 0;
    list.next = null;
    places.clear();
    tiles.replaceChildren();
    head.replaceChildren();
  }

  function retitle() {
    head.replaceChildren(...heading(list));
  }

  function take({ items, next }) {
    for (const item of items) {
      if (places.has(handleOf(item))) continue; // the index has changed between two pages
      places.set(handleOf(item), list.items.push(item) - 1);
      tiles.append(tileOf(item));
    }
    list.next = next;
    retitle();
    if (next === null) foot.replaceChildren();
    else if (endless) foot.replaceChildren(sentinel(more));
    else if (!button.isConnected) foot.replaceChildren(button);
  }

  async function run() {
    list.node.ariaBusy = "true";
    while (wanted) {
      const asked = wanted;
      wanted = null;
      try {
        const answer = await page(asked.from);
        if (asked.anew) clear();
        take(answer);
        list.failed = false;
      } catch (error) {
        if (asked.anew) clear();
        foot.replaceChildren(failure(error, asked.anew ? () => restart(asked.from) : showMore));
        list.failed = true;
      }
    }
    list.node.ariaBusy = running = null;
  }

  function restart(from) {
    wanted = { from, anew: true };
    return (running ??= Promise.resolve().then(run));
  }

  function more() {
    if (running || list.next === null) return running;
    wanted = { from: list.next };
    return (running = Promise.resolve().then(run));
  }

  async function showMore() {
    const first = list.items.length;
    await more();
    (tileAt(first) ?? foot.querySelector("button") ?? tileAt(first - 1))?.focus({ preventScroll: true });
  }

  /** The place of the image with this handle, loading more pages if need be; -1 if it is not found. */
  async function seek(handle) {
    for (let n = 1; n < SOUGHT_PAGES && !places.has(handle) && list.next !== null && !list.failed; n++) await more();
    return places.get(handle) ?? -1;
  }

  function tileAt(place) {
    return tiles.children[place]?.querySelector("button");
  }

  return list;
}
