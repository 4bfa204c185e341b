// What a clean would move, folder by folder, before it does.

import { ask } from "./api.js";
import { canMove } from "./choices.js";
import { showDialog } from "./dialog.js";
import { deliberate, el, failure, icon, notice } from "./dom.js";
import { powers } from "./finding.js";
import { isUnder, labelOf } from "./paths.js";
import { closeDetail } from "./route.js";
import { count, folderOf, listed, printable, sizeOf } from "./words.js";

const PAGE = 100;

/** A list that is folded away, and is made a page at a time. */
export function folded(label, items, line) {
  const list = el("ul");
  const more = el("button", { class: "quiet", onclick: grow }, "Show more");
  function grow() {
    list.append(...items.slice(list.children.length, list.children.length + PAGE).map((item) => el("li", {}, line(item))));
    more.hidden = list.children.length >= items.length;
  }
  return el("details", { ontoggle: () => list.children.length || grow() }, el("summary", {}, label), list, more);
}

export const within = (folder, path) => printable(isUnder(path, folder) ? path.slice(folder.length).replace(/^[\\/]/, "") : path);

function remainder({ staying, reasons }) {
  if (!staying) return el("p", {}, "Nothing is left in it.");
  const lines = Object.entries(reasons).map(([reason, files]) => el("li", {}, el("b", {}, `${count(files, "file")}: `), printable(reason)));
  return el("details", { open: lines.length <= 3 }, el("summary", {}, `${count(staying, "file")} ${staying > 1 ? "stay" : "stays"}`), el("ul", {}, lines));
}

/** One folder of the server's summary, with those of its moves that are wanted. */
function loss(summary, moves, keepInstead) {
  const { path: folder, going, kept_in: holders } = summary;
  const places = holders.map((holder) => (holder === folder ? "the same folder" : labelOf(holder, [folder])));
  return el(
    "section",
    { class: "loss" },
    el("h3", {}, el("mark", {}, labelOf(folder, holders)), moves.length ? ` loses ${count(moves.length, "file")} (${sizeOf(moves)})` : " loses no file"),
    el("code", {}, printable(folder)),
    moves.length > 0 && el("p", {}, `${moves.length > 1 ? "Their copies stay" : "Its copy stays"} in ${listed([...places.slice(0, 3), places.length > 3 && count(places.length - 3, "other folder")])}.`),
    going <= moves.length && remainder(summary), // the summary does not count a system's litter
    moves.length > 0 && folded("Which files go", moves, ({ path }) => within(folder, path)),
    keepInstead && el("button", { onclick: () => keepInstead(folder) }, "Keep this folder whole"),
  );
}

/** The moves by the nearest of these folders above each. */
function byNearest(folders, moves) {
  const known = new Set(folders);
  const nearest = (path) => (known.has(path) || path.length <= folderOf(path).length ? path : nearest(folderOf(path)));
  return Map.groupBy(moves, ({ path }) => nearest(path));
}

/** The `folders` give way, or any folder if there are none. Those in `prefer` lose nothing. */
export function showPlan({ title, folders, only, prefer = [] }, actions, origin) {
  const [body, footer] = [el("div", { class: "losses", role: "status" }), el("footer")];
  const cancel = el("button", { onclick: closeDetail }, "Cancel");
  showDialog({ kind: "plan", title, origin }, body, footer);

  function show({ moves: all, skipped, folders: summaries }) {
    const moves = all.filter(({ path }) => !prefer.some((folder) => isUnder(path, folder)));
    const keepInstead = !folders && ((folder) => showPlan({ title, only, prefer: [...prefer, folder] }, actions, origin));
    const losses = byNearest(summaries.map(({ path }) => path), moves);
    function confirm() {
      actions.move(moves, { folders, prefer });
      closeDetail();
    }
    const parts = [
      prefer.length > 0 && el("p", { class: "safe" }, icon("check"), `Nothing leaves ${listed(prefer.map(printable))}.`),
      ...summaries.filter(({ path }) => folders || losses.has(path)).sort((a, b) => b.going - a.going).map((summary) => loss(summary, losses.get(summary.path) ?? [], keepInstead)),
      !moves.length && !folders && notice("check", "No file would move", "None is held by a file that stays."),
      skipped.length > 0 && folded(`${count(skipped.length, "spare file")} cannot be moved`, skipped, ({ path, reason }) => [el("b", {}, `${printable(path)}: `), printable(reason)]),
    ];
    body.replaceChildren(...parts.filter(Boolean));
    footer.replaceChildren(powers(), cancel);
    if (canMove() && moves.length) footer.append(el("button", { class: "primary", onclick: deliberate(confirm) }, icon("folder"), `Set ${count(moves.length, "file")} aside`));
  }

  async function load() {
    body.replaceChildren(notice("folder", "Working out what would move", "Nothing is touched yet.", el("progress", { "aria-label": "Progress" })));
    footer.replaceChildren(cancel);
    try {
      show(await ask("api/clean/plan", {}, { method: "POST", body: JSON.stringify({ folders, prefer, only }), lengthy: true }));
    } catch (error) {
      body.replaceChildren(failure(error, load));
    }
  }
  load();
}
