// One group of copies or similar shots, and the words for what its members are.

import { canChoose, canMove } from "./choices.js";
import { caution, deliberate, el, icon } from "./dom.js";
import { grid, tile } from "./grid.js";
import { folderAmong, labelOf, memberLabel } from "./paths.js";
import { handleOf, openDetail } from "./route.js";
import { bytes, count, facts, folderOf, moment, pixels, printable } from "./words.js";

const MOST_COMPARED = 50; // paths that each is told from; a group may have a thousand
const RELATIONS = { identical: "Identical", resaved: "Resaved", cropped: "Cropped", edited: "Edited", similar: "Another shot" };

export const spareOf = ({ members }) => members.filter((member) => member.removable);

export function roleBadge({ relation, removable, choice }) {
  if (relation === "best") return el("span", { class: "badge kept" }, icon("check"), "Keep");
  const role = removable ? (choice === "spare" ? "Marked spare" : "Spare") : choice === "keep" && "Kept";
  return el("span", { class: removable ? "badge spare" : "badge" }, facts(role, RELATIONS[relation]));
}

/** What a member is to the first, and why it stays if it does. */
export function standing({ relation, removable, checked, note, choice, held_by }, { paths }) {
  if (removable && choice === "spare") return "You marked it as spare.";
  if (removable && held_by !== paths[0]) return `It has the same bytes as ${labelOf(held_by, paths)}, which stays.`;
  if (removable) return relation === "identical" ? "It has the same bytes as the file to keep." : "It is the same picture, and holds nothing more.";
  if (note) return printable(note);
  if (choice === "keep") return "You chose to keep it.";
  if (relation === "similar") return "It is a different shot, so it stays.";
  if (!checked) return "Its pixels could not be compared, so it stays.";
  return { cropped: "Someone chose this crop, so it stays.", edited: "It is an edit, so it stays." }[relation] ?? "It is not certain that nothing would be lost, so it stays.";
}

/** The label and the act that mark a member as spare or take that back, if either can be done. */
export function sparing(group, member, actions) {
  if (!canChoose() || member.path === null) return null;
  if (member.choice === "spare") return ["Not spare", () => actions.choose(group, member, "spare", true)];
  const isLast = !group.members.some((other) => other !== member && other.path !== null && other.choice !== "spare");
  return !member.removable && !isLast && ["Mark spare", () => actions.choose(group, member, "spare")];
}

export const whereIs = ({ path, id }, { members }) =>
  path === null ? el("div", { class: "path" }, printable(`id ${id}`)) : folderAmong(folderOf(path), members.slice(0, MOST_COMPARED).map((member) => member.path && folderOf(member.path)), path);

export function card(group, actions) {
  const { kind, members, why, reclaimable } = group;
  const tiles = members.map((member, n) => {
    const node = tile(member, { badge: roleBadge(member), open: () => openDetail(members[n || 1]) });
    const lines = [facts(pixels(member), bytes(member.bytes)), member.taken && moment(member.taken), n > 0 && !member.removable && member.note && printable(member.note)];
    const [label, act] = ((n > 0 || kind === "similar") && sparing(group, member, actions)) || [];
    node.append(whereIs(member, group), ...lines.filter(Boolean).map((line) => el("small", {}, line)));
    if (act) node.append(el("button", { class: "quiet", "data-role": `spare ${handleOf(member)}`, onclick: deliberate(act) }, label));
    return node;
  });
  const title = `${members.length} ${{ identical: "identical files", edited: "versions", similar: "similar shots" }[kind]}`;
  const spare = spareOf(group);
  const role = (name) => `${name} ${handleOf(members[0])}`;
  return el(
    "section",
    { class: "group", style: { "--members": members.length } },
    el("header", {}, el("h2", {}, title), spare.length > 0 && el("b", {}, `${bytes(reclaimable)} spare`)),
    el("p", {}, el("b", {}, `Keep ${memberLabel(members[0], group)}. `), printable(why)),
    !members[0].online && caution("The file to keep is offline or missing, so none of this group is set aside."),
    grid(tiles),
    el(
      "div",
      { class: "row" },
      el("button", { "data-role": role("compare"), onclick: () => openDetail(members[1]) }, icon("flip"), "Compare"),
      canMove() && spare.length > 0 && el("button", { "data-role": role("move"), onclick: deliberate(() => actions.move(spare)) }, icon("folder"), `Set ${count(spare.length, "file")} aside`),
    ),
  );
}
