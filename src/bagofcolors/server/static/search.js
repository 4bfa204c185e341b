// A search by words, a picture and colours, alone or together. Results follow every change.

import { ask, post } from "./api.js";
import { openInList } from "./detail.js";
import { el, failure, notice } from "./dom.js";
import { tile } from "./grid.js";
import { headingOf } from "./headings.js";
import { mixText, readMix, rememberMix } from "./mix.js";
import { mixer } from "./mixer.js";
import { pagedList } from "./pages.js";
import { describePicture, queryPanel } from "./query.js";
import { amend, handleOf } from "./route.js";
import { howToGetWords } from "./searchbox.js";
import { refreshServer, server } from "./session.js";
import { toast } from "./toast.js";
import { pickFile, Unusable } from "./uploads.js";
import { percent } from "./words.js";

const PAGE = 48;
const LEAST_COLOR_SCORE = 0.01; // below it a hit is only filling the list
const RECORD_MS = 400; // browsers limit how often the address may change, and a drag would pass that

export function searchView(route) {
  const node = el("div", { class: "split" });
  const terms = { text: route.text, method: route.method, subject: "subject" in route, mix: [], picture: null, region: null };
  const byColorAlone = () => !terms.text && !terms.picture;
  const list = pagedList({
    page,
    waiting: "Searching…",
    heading: (shown) => headingOf(shown, terms, route),
    tileOf: (hit) => tile(hit, { note: byColorAlone() && percent(hit.score) }),
  });

  async function page(offset = 0) {
    const { text, picture, region, mix, subject, method } = terms;
    if (byColorAlone() && !mix.length) return { items: [], next: null };
    const parameters = {
      ...(mix.length && { colors: mixText(mix), subject }),
      ...(picture && { region: region?.join(","), method }),
      ...{ text: text || null, taken: route.taken, where: route.where, group_by: route.group, k: PAGE, offset, palettes: true },
    };
    const { hits, warning } = await (picture?.content ? post("api/search", parameters, picture.content) : ask("api/search", { key: picture?.image.key, ...parameters }));
    if (warning && !offset) toast(warning);
    for (const hit of hits) hit.isUpload = Boolean(picture?.content) && hit.key === picture.image.key;
    const fitting = byColorAlone() ? hits.filter((hit) => hit.score >= LEAST_COLOR_SCORE) : hits;
    return { items: fitting.filter((hit) => handleOf(hit) !== picture?.handle), next: fitting.length === PAGE ? offset + PAGE : null };
  }

  async function searchAgain() {
    dispatchEvent(new Event("described"));
    await list.restart();
    // The best hits come first, so they must be in sight. Where the panel lies above them, it stays put.
    if (node.isConnected && list.node.getBoundingClientRect().top < 0) scrollTo(0, 0);
  }

  function colorPanel() {
    let recorded = 0;
    function record() {
      const mix = { colors: mixText(terms.mix), subject: terms.subject ? "" : null };
      recorded = performance.now();
      rememberMix(mix);
      if (node.isConnected) amend(mix);
    }
    const panel = mixer(terms, () => {
      if (performance.now() - recorded > RECORD_MS) record();
      searchAgain();
    });
    for (const settled of ["pointerup", "click", "keyup", "change"]) panel.addEventListener(settled, record);
    rememberMix({ colors: route.colors, subject: route.subject });
    return panel;
  }

  function moveBox(region) {
    if (!node.isConnected) return;
    terms.region = region;
    amend({ region: region?.join(",") });
    searchAgain();
  }

  async function load() {
    const panel = el("aside", { class: "panel", tabindex: -1, "aria-label": "The search" });
    const hasPanel = route.like || route.upload || "colors" in route;
    node.replaceChildren(...(hasPanel ? [panel] : []), list.node);
    try {
      await refreshServer();
      if (terms.text && !server.words) {
        return node.replaceChildren(notice("search", "This index cannot be searched by words yet", "Run these once, then reload this page.", ...howToGetWords()));
      }
      [terms.picture, terms.mix] = await Promise.all([describePicture(route), route.colors ? readMix(route.colors) : []]);
    } catch (error) {
      const pick = el("button", { class: "primary", onclick: pickFile }, "Pick a picture");
      const unusable = () => el("div", { role: "alert" }, notice("image", error.title, error.message, pick));
      return node.replaceChildren(error instanceof Unusable ? unusable() : failure(error, load));
    }
    terms.region = route.region?.split(",").map(Number);
    if (terms.picture) panel.append(queryPanel(terms, moveBox));
    if ("colors" in route) panel.append(colorPanel());
    if (document.activeElement === panel) panel.lastChild.focus(); // the colours were asked for
    dispatchEvent(new Event("described"));
    await list.restart();
  }

  const title = route.text ?? (route.like || route.upload ? "Search by picture" : "Colours");
  return { tab: "pictures", title, node, terms, ready: load(), open: (handle) => openInList(list, handle, { terms }) };
}
