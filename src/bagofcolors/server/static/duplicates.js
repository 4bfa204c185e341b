// The review of copies, which begins with whole folders, and that of similar shots.

import { canMove, choices } from "./choices.js";
import { showPair } from "./compare.js";
import { leaveDialog } from "./dialog.js";
import { el, failure, focusKeeper, icon, notice } from "./dom.js";
import { find, powers, undoButton, viewLinks } from "./finding.js";
import { folderList } from "./folders.js";
import { sentinel } from "./grid.js";
import { card, spareOf } from "./groups.js";
import { showPlan } from "./plan.js";
import { closeDetail, current, handleOf, openDetail, openOver } from "./route.js";
import { refreshServer, server } from "./session.js";
import { toast } from "./toast.js";
import { count, sizeOf } from "./words.js";

const PAGE = 30;
const QUIET_MS = 3500; // longer than the page takes to notice a change, so that a run of boc index ends first

export function duplicatesView(route) {
  const similar = route.duplicates === "similar";
  const node = el("section", { class: "review" });
  const cards = el("div", { class: "groups" });
  const foot = el("div");
  const actions = choices(node, reload);
  const folders = !similar && folderList(openPlan);
  let groups = [];
  let pairs = []; // each member but the first, with its group
  let byHandle = new Map(); // of those pairs
  let order; // for each member's handle, its place when the groups were first shown
  let opened = 0; // the place of the pair that was open last
  let planned; // the terms of the plan that was asked for last
  let seen, foldersSeen, timer; // the index's revisions that the groups and the folders show

  function openPlan(terms) {
    planned = terms;
    openOver("plan");
  }

  function showCards(least) {
    const shown = cards.children.length;
    cards.append(...groups.slice(shown, Math.max(least, shown + PAGE)).map((group) => card(group, actions)));
    foot.replaceChildren(cards.children.length < groups.length ? sentinel(() => showCards(0)) : "");
  }

  function heading() {
    const spare = groups.flatMap(spareOf);
    const title = `${count(groups.length, "group")} of ${similar ? "similar shots" : "copies"}`;
    const summary = spare.length ? `${count(spare.length, "spare file")}, ${sizeOf(spare)}` : similar ? "A shot is spare only if you mark it." : "No file is spare";
    const all = "Set all spare files aside";
    const tools = [
      viewLinks(similar ? "similar" : ""),
      el("button", { "data-role": "again", onclick: look }, "Look again"),
      undoButton(actions),
      canMove() && spare.length > 0 && el("button", { "data-role": "all", onclick: () => openPlan({ title: all, only: similar ? spare.map(({ path }) => path) : null }) }, icon("folder"), `${all}…`),
    ];
    return el("div", { class: "heading" }, groups.length > 0 && el("h1", { role: "status" }, title), el("p", {}, groups.length > 0 && summary), el("div", { class: "row" }, tools));
  }

  function show(found) {
    const refocus = focusKeeper();
    const at = [...cards.children].indexOf(document.activeElement.closest(".group"));
    const hadFocus = node.contains(document.activeElement);
    const shown = cards.children.length;
    groups = found;
    pairs = groups.flatMap((group) => group.members.slice(1).map((member) => ({ group, member })));
    byHandle = new Map(pairs.map((pair) => [handleOf(pair.member), pair]));
    cards.replaceChildren();
    showCards(shown);
    const none = !groups.length && notice("check", similar ? "No similar shots" : "No copies", "None were found among the pictures that are online.");
    node.replaceChildren(...[heading(), powers(), folders.node, none, cards, foot].filter(Boolean));
    const near = cards.children[Math.min(at, cards.children.length - 1)];
    if (hadFocus && !refocus(node)) (near?.querySelector("button") ?? node).focus({ preventScroll: true });
  }

  /** Those that free the most bytes first. */
  async function findGroups(onprogress) {
    await refreshServer();
    const { revision } = server;
    const { groups: found } = await find({ similar }, onprogress);
    seen = revision;
    return found.sort((a, b) => b.reclaimable - a.reclaimable);
  }

  /** Groups and members stay where they were, or the reader would meet them again or miss them. */
  function inOldOrder(found) {
    const rank = (member) => order.get(handleOf(member));
    for (const member of found.flatMap(({ members }) => members)) if (rank(member) === undefined) order.set(handleOf(member), order.size);
    for (const group of found) {
      const [first, ...others] = group.members;
      const earliest = group.members.reduce((a, b) => (rank(b) < rank(a) ? b : a));
      const ranks = [rank(first), rank(earliest)]; // a new first changes places with the old
      order.set(handleOf(earliest), ranks[0]).set(handleOf(first), ranks[1]);
      group.members = [first, ...others.sort((a, b) => rank(a) - rank(b))];
    }
    return found.sort((a, b) => rank(a.members[0]) - rank(b.members[0]));
  }

  /** After a change, with the old groups in place until the new are known. */
  async function reload(toOpen) {
    const found = await findGroups();
    const ahead = [toOpen, ...pairs.slice(opened).map(({ member }) => member)].filter(Boolean);
    show(inOldOrder(found));
    refresh();
    if (!document.querySelector("dialog.compare[open]") || !node.isConnected) return;
    const pair = ahead.map((member) => byHandle.get(handleOf(member))).find(Boolean);
    if (pair) openDetail(pair.member);
    else leaveDialog(); // never back to a pair that was passed, on which the next key would act
  }

  /** Nothing is redrawn behind an open dialog. */
  function refresh() {
    const isFree = () => node.isConnected && !current().open;
    clearTimeout(timer);
    if (seen === undefined || !isFree()) return;
    if (folders && foldersSeen !== seen) (foldersSeen = seen), folders.load();
    const catchUp = () => seen !== undefined && seen !== server.revision && isFree() && !node.ariaBusy && reload().catch((error) => toast(error.message));
    timer = setTimeout(catchUp, QUIET_MS);
  }

  function open(handle) {
    if (handle === "plan" && planned) return showPlan(planned, actions, () => node);
    const pair = byHandle.get(handle);
    if (!pair) return closeDetail();
    opened = pairs.indexOf(pair);
    const stepTo = (other) => Boolean(other) && (() => openDetail(other.member));
    function origin() {
      const place = groups.indexOf(pair.group);
      showCards(place + 1);
      return cards.children[place]?.querySelectorAll(".opener")[pair.group.members.indexOf(pair.member)] ?? node;
    }
    showPair(pair, actions, { previous: stepTo(pairs[opened - 1]), next: stepTo(pairs[opened + 1]), origin }, `${opened + 1} of ${pairs.length}`);
  }

  async function look() {
    const bar = el("progress", { "aria-label": "Progress" });
    const waiting = notice("copy", similar ? "Looking for similar shots" : "Looking for copies", "Starting…", bar);
    const links = el("div", { class: "heading" }, el("p"), viewLinks(similar ? "similar" : ""));
    if (node.contains(document.activeElement)) node.focus({ preventScroll: true });
    node.replaceChildren(links, waiting);
    function onprogress({ name, done, total }) {
      bar.value = done / total;
      waiting.querySelector("p").textContent = `${name}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}`;
    }
    seen = foldersSeen = undefined;
    try {
      order = new Map();
      show(inOldOrder(await findGroups(onprogress)));
      refresh();
    } catch (error) {
      node.replaceChildren(links, failure(error, look));
    }
  }

  return { tab: "duplicates", title: "Duplicates", node, open, refresh, ready: look() };
}
