// Telling files apart by their paths.

import { copyButton, el } from "./dom.js";
import { folderOf, nameOf, partsOf, printable, separatorOf } from "./words.js";

/** How many items at the start of these lists are the same in all, up to `most`. */
function shared(lists, most) {
  let n = 0;
  while (n < most && lists.every((list) => list[n] === lists[0][n])) n++;
  return n;
}

/** A path as its start and its end that all the others share, and what lies between. */
function split(path, others) {
  const lists = [path, ...others.filter((other) => other !== null && other !== path)].map(partsOf);
  const [own] = lists;
  const shortest = Math.min(...lists.map(({ length }) => length));
  const start = shared(lists, shortest - 1);
  const end = own.length - shared(lists.map((list) => list.toReversed()), shortest - start);
  return { start: own.slice(0, start), own: own.slice(start, end), end: own.slice(end) };
}

/** The shortest end of a path that tells it from the others. */
export function labelOf(path, others) {
  const { start, own, end } = split(path, others);
  return printable([...(own.length ? own : start.slice(-1)), ...end].join(separatorOf(path)));
}

export const memberLabel = (member, { members }) =>
  member.path !== null && members.some((other) => other.path !== member.path && nameOf(other) === nameOf(member)) ? labelOf(member.path, members.map(({ path }) => path)) : nameOf(member);

/** A folder with what sets it apart from the others marked, and a button that copies it, or a `path` in it. */
export function folderAmong(folder, others, path = folder) {
  const { start, own, end } = split(folder, others);
  const separator = separatorOf(folder);
  const lead = start.length > 2 ? ["…", start.at(-1)] : start;
  const text = (parts) => parts.flatMap((part, n) => [n > 0 && separator, n > 0 && el("wbr"), printable(part)]);
  const shown = el("bdi", { title: printable(path) }, text(own.length ? [...lead, ""] : lead), own.length > 0 && el("mark", {}, text(own)), text(["", ...end]));
  return el("div", { class: "path" }, shown, copyButton(path, shown, "", { class: "plain", "aria-label": `Copy the path ${printable(path)}`, title: "Copy the whole path" }));
}

export const isUnder = (path, folder) => path.startsWith(folder.endsWith(separatorOf(folder)) ? folder : folder + separatorOf(folder));

/** The folder in which a file parts ways with the one that stays: for A/2019/x and B/2019/x it is A. */
export function sourceOf({ path, kept }) {
  const { start, own } = split(folderOf(path), [folderOf(kept)]);
  return folderOf(path) === folderOf(kept) ? folderOf(path) : [...start, ...own].join(separatorOf(path)) || "/";
}
