// Folders whose files are held elsewhere. Each asks which side is to stay.

import { el, failure } from "./dom.js";
import { find } from "./finding.js";
import { folderAmong, isUnder, labelOf } from "./paths.js";
import { folded, within } from "./plan.js";
import { bytes, count, listed, printable } from "./words.js";

const FIRST_SHOWN = 6;

function card({ path, files, bytes: size, held, holders, left }, showPlan) {
  const all = [path, ...holders];
  const names = (folders) => listed(folders.map((folder) => labelOf(folder, all)));
  const isInside = holders.some((holder) => isUnder(path, holder)); // which then cannot be emptied in its favour
  function keep(kept, others) {
    const title = isInside ? `Empty ${names(others)}` : `Keep ${kept.length > 2 ? `the other ${kept.length} folders` : names(kept)}`;
    return el("button", { "data-role": `${title} ${path}`, onclick: () => showPlan({ title, folders: others, prefer: isInside ? [] : kept }) }, title);
  }
  const share = held === files ? `All of its ${count(files, "file")} ${files > 1 ? "are" : "is"}` : `${held.toLocaleString("en")} of its ${count(files, "file")} ${held > 1 ? "are" : "is"}`;
  return el(
    "section",
    { class: "folder" },
    el("header", {}, folderAmong(path, all), el("b", {}, bytes(size))),
    el("p", {}, `${share} also in`),
    holders.slice(0, FIRST_SHOWN).map((holder) => folderAmong(holder, all)),
    holders.length > FIRST_SHOWN && el("p", {}, `and ${count(holders.length - FIRST_SHOWN, "other folder")}`),
    left.length > 0 && folded(`${count(left.length, "file")} would be left`, left, (file) => [el("b", {}, `${within(path, file.path)}: `), printable(file.reason)]),
    el("div", { class: "row" }, keep(holders, [path]), !isInside && keep([path], holders)),
  );
}

/** `load()` fills `node`. `showPlan` gets the terms of a choice. */
export function folderList(showPlan) {
  const node = el("section", { class: "held" });
  let latest;

  function show(folders, most) {
    const more = folders.length > most && el("button", { class: "quiet", onclick: () => show(folders, Infinity) }, `Show all ${folders.length.toLocaleString("en")}`);
    const heading = el("div", { class: "heading" }, el("h2", {}, `${count(folders.length, "folder")} held elsewhere`), el("p", {}, "Choose the one to keep. You see what would move before anything does."));
    const cards = el("div", { class: "folders" }, folders.slice(0, most).map((folder) => card(folder, showPlan)));
    node.replaceChildren(...(folders.length ? [heading, cards, more].filter(Boolean) : []));
  }

  async function load() {
    const own = (latest = find({ folders: true }));
    node.ariaBusy = "true";
    if (!node.querySelector(".folder")) node.replaceChildren(el("p", { class: "looking" }, "Looking for whole folders that are held elsewhere…"));
    try {
      const { folders } = await own;
      if (own === latest) show(folders, FIRST_SHOWN);
    } catch (error) {
      if (own === latest) node.replaceChildren(failure(error, load));
    }
    if (own === latest) node.ariaBusy = null;
  }

  return { node, load };
}
