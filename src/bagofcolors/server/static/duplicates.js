// The review of copies and of similar shots, and progress while the server looks for them.

import { ask, pause, post } from "./api.js";
import { choices } from "./choices.js";
import { showPair } from "./compare.js";
import { el, failure, focusKeeper, icon, notice } from "./dom.js";
import { sentinel } from "./grid.js";
import { card, spareOf } from "./groups.js";
import { closeDetail, current, handleOf, link, openDetail } from "./route.js";
import { hasToken, refreshServer, server } from "./session.js";
import { bytes, count, printable } from "./words.js";

const PAGE = 30;
const POLL_MS = 300;
const asked = new Set(); // a run can take minutes, so only the first visit to each kind starts one unbidden

/** The groups that the server finds, those that free the most bytes first. */
async function findGroups(similar, anew, onprogress) {
  let run = await (anew || !asked.has(similar) ? post : ask)("api/duplicates", { similar });
  asked.add(similar);
  while (run.state !== "done") {
    if (run.progress?.total) onprogress?.(run.progress);
    if (run.state === "running") await pause(POLL_MS);
    run = await (run.state === "idle" ? post : ask)("api/duplicates", { similar });
  }
  return run.groups.sort((a, b) => b.reclaimable - a.reclaimable);
}

function kinds(similar) {
  const kind = (duplicates, label) =>
    el("a", { href: link({ duplicates }), "data-role": label, "aria-current": similar === (duplicates === "similar") && "true" }, label);
  return el("nav", { class: "segments", "aria-label": "Kinds of group" }, kind("", "Copies"), kind("similar", "Similar shots"));
}

/** What the user can do from here, or how to get there. */
function powers(similar) {
  const code = (text) => el("code", {}, text);
  if (!server.review) {
    const command = similar ? "boc serve --writable" : "boc serve --writable --set-aside FOLDER";
    return ["This server only shows the groups. To decide about them here, set ", code("BOC_TOKEN"), " and run ", code(command), "."];
  }
  if (!hasToken()) return [el("button", { onclick: () => dispatchEvent(new Event("locked")) }, icon("lock"), "Enter the token to make changes")];
  if (similar) return ["These are different shots, so none is ever spare."];
  if (!server.set_aside) return [code("boc clean"), " obeys your choices. To move files from here, start the server with ", code("--set-aside FOLDER"), "."];
  return ["Spare files are moved to ", code(printable(server.set_aside)), ". Nothing is deleted."];
}

export function duplicatesView(route) {
  const similar = route.duplicates === "similar";
  const node = el("section", { class: "review" });
  const cards = el("div", { class: "groups" });
  const foot = el("div");
  const actions = choices(similar, node, reload);
  let groups = [];
  let pairs = []; // each member but the first, with its group
  let byHandle = new Map(); // of those pairs
  let order; // for each member's handle, its place when the groups were first shown
  let opened = 0; // the place of the pair that was open last

  function showCards(least) {
    const shown = cards.children.length;
    cards.append(...groups.slice(shown, Math.max(least, shown + PAGE)).map((group) => card(group, actions)));
    foot.replaceChildren(cards.children.length < groups.length ? sentinel(() => showCards(0)) : "");
  }

  function show(found) {
    const refocus = focusKeeper();
    const at = [...cards.children].indexOf(document.activeElement.closest(".group"));
    const hadFocus = node.contains(document.activeElement);
    const shown = cards.children.length;
    groups = found;
    pairs = groups.flatMap((group) => group.members.slice(1).map((member) => ({ group, member })));
    byHandle = new Map(pairs.map((pair) => [handleOf(pair.member), pair]));
    const spare = groups.flatMap(spareOf);
    const again = el("button", { "data-role": "again", onclick: () => look(true) }, "Look again");
    const title = `${count(groups.length, "group")} of ${similar ? "similar shots" : "copies"}`;
    const freed = bytes(groups.reduce((sum, group) => sum + group.reclaimable, 0));
    const summary = !similar && (spare.length ? `${count(spare.length, "spare file")}, ${freed}` : "No file is spare");
    const tools = el("div", { class: "row" }, kinds(similar), again, actions.menu(), actions.moveAll(spare));
    cards.replaceChildren();
    showCards(shown);
    node.replaceChildren(
      el("div", { class: "heading" }, groups.length > 0 && el("h1", { role: "status" }, title), el("p", {}, groups.length > 0 && summary), tools),
      groups.length ? el("p", { class: "powers" }, powers(similar)) : notice("check", similar ? "No similar shots" : "No copies", "None were found among the pictures that are online."),
      cards,
      foot,
    );
    const near = cards.children[Math.min(at, cards.children.length - 1)];
    if (hadFocus && !refocus(node)) (near?.querySelector("button") ?? node).focus({ preventScroll: true });
  }

  /** After a change, with the old groups in place until the new are known. Resolves to the new. */
  async function reload(toOpen) {
    const found = await findGroups(similar, false);
    // A group that has shrunk stays where it was, or the reader would meet it again further down.
    const ranks = new Map(found.map((group) => [group, group.members.reduce((least, member) => Math.min(least, order.get(handleOf(member)) ?? least), order.size)]));
    const ahead = [toOpen, ...pairs.slice(opened).map(({ member }) => member)].filter(Boolean);
    show(found.sort((a, b) => ranks.get(a) - ranks.get(b)));
    if (!current().open || !node.isConnected) return groups;
    const pair = ahead.map((member) => byHandle.get(handleOf(member))).find(Boolean) ?? pairs.at(-1);
    if (pair) openDetail(pair.member);
    else closeDetail();
    return groups;
  }

  function open(handle) {
    const pair = byHandle.get(handle);
    if (!pair) return closeDetail();
    opened = pairs.indexOf(pair);
    const stepTo = (other) => other && (() => openDetail(other.member));
    function origin() {
      const place = groups.indexOf(pair.group);
      showCards(place + 1);
      return cards.children[place]?.querySelectorAll(".opener")[pair.group.members.indexOf(pair.member)] ?? node;
    }
    showPair(pair, actions, { previous: stepTo(pairs[opened - 1]), next: stepTo(pairs[opened + 1]), origin }, `${opened + 1} of ${pairs.length}`);
  }

  async function look(anew) {
    const bar = el("progress", { "aria-label": "Progress" });
    const waiting = notice("copy", similar ? "Looking for similar shots" : "Looking for copies", "Starting…", bar);
    const heading = el("div", { class: "heading" }, el("p"), kinds(similar));
    if (node.contains(document.activeElement)) node.focus({ preventScroll: true });
    node.replaceChildren(heading, waiting);
    function onprogress({ name, done, total }) {
      bar.value = done / total;
      waiting.querySelector("p").textContent = `${name}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}`;
    }
    try {
      await refreshServer();
      show(await findGroups(similar, anew, onprogress));
      order = new Map(groups.flatMap(({ members }) => members).map((member, n) => [handleOf(member), n]));
    } catch (error) {
      node.replaceChildren(heading, failure(error, () => look(true)));
    }
  }

  return { tab: "duplicates", title: "Duplicates", node, open, ready: look(false) };
}
