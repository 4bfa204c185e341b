// One group of copies or similar shots, and the words for what its members are.

import { deliberate, el, icon } from "./dom.js";
import { grid, tile } from "./grid.js";
import { handleOf, openDetail } from "./route.js";
import { bytes, count, facts, moment, nameOf, pixels, printable } from "./words.js";

const RELATIONS = { identical: "Identical", resaved: "Resaved", cropped: "Cropped", edited: "Edited", similar: "Another shot" };

export const spareOf = ({ members }) => members.filter((member) => member.removable);

export function roleBadge(member) {
  if (member.relation === "best") return el("span", { class: "badge kept" }, icon("check"), "Keep");
  return el("span", { class: member.removable ? "badge spare" : "badge" }, facts(member.removable && "Spare", RELATIONS[member.relation]));
}

/** What a member is to the first, and why it stays if it does. */
export function standing({ relation, removable, checked, note }) {
  if (removable) return relation === "identical" ? "It has the same bytes as the file to keep." : "It is the same picture, and holds nothing more.";
  if (relation === "similar") return "It is a different shot, so it stays.";
  if (!checked) return "Its pixels could not be compared, so it stays.";
  return note || { cropped: "Someone chose this crop, so it stays.", edited: "It is an edit, so it stays." }[relation] || "It is not certain that nothing would be lost, so it stays.";
}

const folderOf = ({ path }) => path?.replace(/[\\/][^\\/]*$/, "").split(path.startsWith("/") ? "/" : "\\").pop();

export function card(group, actions) {
  const { kind, members, why, reclaimable } = group;
  const tiles = members.map((member, n) => {
    const node = tile(member, { badge: roleBadge(member), open: () => openDetail(members[n || 1]) });
    const lines = [facts(pixels(member), bytes(member.bytes)), member.taken && moment(member.taken), member.path && `in ${printable(folderOf(member))}`];
    node.append(...lines.filter(Boolean).map((line) => el("small", { class: "name", title: line }, line)));
    return node;
  });
  const title = `${members.length} ${{ identical: "identical files", edited: "versions of one picture", similar: "similar shots" }[kind]}`;
  const spare = spareOf(group);
  const role = (name) => `${name} ${handleOf(members[0])}`;
  return el(
    "section",
    { class: "group", style: { "--members": members.length } },
    el("header", {}, el("h2", {}, title), spare.length > 0 && el("b", {}, `${bytes(reclaimable)} spare`)),
    el("p", {}, el("b", {}, `Keep ${nameOf(members[0])}. `), printable(why)),
    grid(tiles),
    el(
      "div",
      { class: "row" },
      el("button", { "data-role": role("compare"), onclick: () => openDetail(members[1]) }, icon("flip"), "Compare"),
      actions.canMove() && spare.length > 0 && el("button", { "data-role": role("move"), onclick: deliberate(() => actions.move(spare)) }, icon("folder"), `Set ${count(spare.length, "file")} aside`),
    ),
  );
}
