// Groups of copies, and progress while the server looks for them.

import { ask, post } from "./api.js";
import { el, failure, notice } from "./dom.js";
import { grid, sentinel, tile } from "./grid.js";
import { bytes, count, pixels } from "./words.js";

const PAGE = 30;
const POLL_MS = 300;
let asked = false; // a run can take minutes, so only the first visit starts one unbidden

const spare = ({ members }) => members.slice(1).reduce((sum, member) => sum + member.bytes, 0);

function card(group, items) {
  const tiles = group.members.map((member, n) => {
    const node = tile(member, items.push({ ...member, best: n ? group.members[0] : null }) - 1);
    if (!n && group.kind === "edited") node.querySelector(".badges").append(el("span", { class: "badge" }, "Best copy"));
    node.append(el("small", {}, `${pixels(member)} · ${bytes(member.bytes)}`));
    return node;
  });
  const title = `${group.members.length} ${group.kind === "identical" ? "identical files" : "versions of one picture"}`;
  return el("section", { class: "group" }, el("h2", {}, title), grid(tiles));
}

export function duplicatesView() {
  const items = [];
  const node = el("section", { class: "wide" });

  function show(groups) {
    const again = el("button", { onclick: () => look(true) }, "Look again");
    if (!groups.length) return node.replaceChildren(notice("check", "No duplicates", "Every picture is there only once.", again));
    const cards = el("div", { class: "groups" });
    const more = () => {
      cards.append(...groups.slice(cards.children.length, cards.children.length + PAGE).map((group) => card(group, items)));
      return cards.children.length < groups.length;
    };
    const waste = bytes(groups.reduce((sum, group) => sum + spare(group), 0));
    const summary = el("p", {}, `The extra copies take ${waste}. Nothing is ever deleted from here.`);
    const heading = el("div", { class: "heading", role: "status" }, el("h1", {}, `${count(groups.length, "group")} of copies`), summary, again);
    node.replaceChildren(heading, cards, more() ? sentinel(more) : "");
  }

  async function look(anew) {
    const bar = el("progress", { "aria-label": "Progress" });
    const waiting = notice("copy", "Looking for duplicates", "Starting…", bar);
    items.length = 0;
    node.replaceChildren(waiting);
    try {
      let run = await (anew ? post("api/duplicates") : ask("api/duplicates"));
      asked = true;
      while (run.state !== "done") {
        if (run.progress?.total) {
          const { name, done, total } = run.progress;
          bar.value = done / total;
          waiting.querySelector("p").textContent = `${name}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}`;
        }
        await new Promise((resume) => setTimeout(resume, POLL_MS));
        run = await (run.state === "idle" ? post("api/duplicates") : ask("api/duplicates"));
      }
      show(run.groups);
    } catch (error) {
      node.replaceChildren(failure(error, () => look(true)));
    }
  }

  return { tab: "duplicates", title: "Duplicates", node, items, ready: look(!asked) };
}
