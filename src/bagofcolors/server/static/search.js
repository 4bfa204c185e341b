// A search by words, a picture and colours, alone or together. Results follow every change.

import { ask, post } from "./api.js";
import { openInList } from "./detail.js";
import { caution, el, failure, notice } from "./dom.js";
import { showFilters } from "./filters.js";
import { tile } from "./grid.js";
import { headingOf } from "./headings.js";
import { balanced, mixText, MOST_COLORS, readMix, rememberMix } from "./mix.js";
import { mixer } from "./mixer.js";
import { pagedList } from "./pages.js";
import { describePicture, queryPanel } from "./query.js";
import { advance, amend, conditionsOf, current, drafts, handleOf, refine } from "./route.js";
import { howToGetWords, showWords } from "./searchbox.js";
import { refreshServer, server } from "./session.js";
import { pickFile, Unusable } from "./uploads.js";
import { percent, printable } from "./words.js";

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
      ...{ text: text || null, ...conditionsOf(route), group_by: route.group, k: PAGE, offset, palettes: true },
    };
    const { hits, warning } = await (picture?.content ? post("api/search", parameters, picture.content) : ask("api/search", { key: picture?.image.key, time: route.time, page: route.page, ...parameters }));
    if (!offset) terms.warning = warning;
    for (const hit of hits) hit.isUpload = Boolean(picture?.content) && hit.key === picture.image.key;
    const fitting = byColorAlone() ? hits.filter((hit) => hit.score >= LEAST_COLOR_SCORE) : hits;
    return { items: fitting.filter((hit) => handleOf(hit) !== picture?.handle), next: fitting.length === PAGE ? offset + PAGE : null };
  }

  /** What has been typed counts when a control of the panel changes the search in place. */
  function takeDrafts() {
    const typed = drafts();
    if (!Object.keys(typed).length) return;
    if (!server.words && "text" in typed) return refine({ ...("colors" in route && { colors: mixText(terms.mix) }) });
    amend(typed);
    Object.assign(route, typed);
    terms.text = route.text;
    showFilters(current());
  }

  /** Without the channel for words, they can only name colours. Resolves to what is wrong with them, if anything. */
  async function takeWordsAsColors() {
    const { text } = terms;
    terms.text = null;
    try {
      const named = await readMix(text);
      const others = terms.mix.filter(({ color }) => !named.some((entry) => entry.color === color));
      terms.mix = others.length ? balanced([...named, ...others].slice(0, MOST_COLORS)) : named;
    } catch (error) {
      if (error.status === 400) return printable(error.message);
      throw error;
    }
    Object.assign(route, { text: null, colors: mixText(terms.mix) });
    if (node.isConnected) amend({ text: null, colors: route.colors }), showWords(route);
  }

  async function searchAgain() {
    takeDrafts();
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
    (Boolean(region) === Boolean(terms.region) ? amend : advance)({ region: region?.join(",") });
    terms.region = region;
    searchAgain();
  }

  async function load() {
    const panel = el("aside", { class: "panel", tabindex: -1, "aria-label": "The search" });
    const hasPanel = route.like || route.upload || "colors" in route;
    let hint;
    node.replaceChildren(...(hasPanel ? [panel] : []), list.node);
    try {
      await refreshServer();
      terms.text = route.text;
      [terms.picture, terms.mix] = await Promise.all([describePicture(route), route.colors ? readMix(route.colors) : []]);
      hint = terms.text && !server.words && (await takeWordsAsColors());
    } catch (error) {
      const pick = el("button", { class: "primary", onclick: pickFile }, "Pick a picture");
      const unusable = () => el("div", { role: "alert" }, notice("image", error.title, error.message, pick));
      return node.replaceChildren(error instanceof Unusable ? unusable() : failure(error, load));
    }
    if (hint && !hasPanel) return node.replaceChildren(notice("palette", "This index knows only the names of colours", hint, ...howToGetWords()));
    if (hint) node.prepend(caution(`Your words were left out, since this index knows only the names of colours. ${hint}`));
    if (!hasPanel && terms.mix.length) node.prepend(panel);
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
