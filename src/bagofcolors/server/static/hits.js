// The results side of a search.

import { el, failure } from "./dom.js";
import { grid, tile } from "./grid.js";

const PAGE = 48;
const MOST = 480;

/**
 * `find(k)` gives the hits of the search as it stands now, `heading(hits)` what goes above them, and
 * `note(hit)` a word for a caption. Only one search is in flight; changes made meanwhile share the next.
 */
export function hitList({ find, heading, note }) {
  const items = [];
  const head = el("div", { class: "heading", role: "status" });
  const body = el("div");
  const node = el("section", { class: "hits" }, head, body);
  let wanted = null;
  let running = null;

  function show(hits, k) {
    const more = hits.length === k && k < MOST;
    items.splice(0, Infinity, ...hits);
    head.replaceChildren(...heading(hits));
    body.replaceChildren(grid(hits.map((hit, number) => tile(hit, number, note?.(hit)))));
    if (more) body.append(el("button", { class: "more", onclick: () => refresh(k + PAGE) }, "Show more"));
  }

  async function run() {
    node.ariaBusy = "true";
    while (wanted) {
      const k = wanted;
      wanted = null;
      try {
        show(await find(k), k);
      } catch (error) {
        items.length = 0;
        head.replaceChildren();
        body.replaceChildren(failure(error, () => refresh(k)));
      }
    }
    node.ariaBusy = running = null;
  }

  function refresh(k = PAGE) {
    wanted = k;
    return (running ??= Promise.resolve().then(run));
  }

  head.append(el("h1", {}, "Searching…"));
  return { node, items, refresh };
}
