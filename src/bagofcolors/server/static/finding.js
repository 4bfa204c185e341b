// What the review's views share: their heading, and waiting while the server looks for duplicates.

import { ask, pause, post } from "./api.js";
import { canUndo } from "./choices.js";
import { el, icon } from "./dom.js";
import { link } from "./route.js";
import { hasPass, server } from "./session.js";
import { printable } from "./words.js";

const FIRST_POLL_MS = 30;
const POLL_MS = 300;
const VIEWS = { "": "Copies", similar: "Similar shots", history: "History" };

/** Starts a run, and resolves to its result. */
export async function find(kind, onprogress) {
  let run = { state: "idle" };
  for (let wait = FIRST_POLL_MS; run.state !== "done"; wait = Math.min(2 * wait, POLL_MS)) {
    if (run.progress?.total) onprogress?.(run.progress);
    if (run.state === "running") await pause(wait);
    run = await (run.state === "idle" ? post : ask)("api/duplicates", kind);
  }
  return run;
}

export function viewLinks(shown) {
  const links = Object.entries(VIEWS).map(([duplicates, label]) => el("a", { href: link({ duplicates }), "data-role": label, "aria-current": duplicates === shown && "true" }, label));
  return el("nav", { class: "segments", "aria-label": "Parts of the review" }, links);
}

export const undoButton = (actions) => canUndo() && el("button", { "data-role": "undo", "aria-keyshortcuts": "U", onclick: actions.undo }, icon("undo"), "Undo");

/** What the user can do from here, or how to get there. */
export function powers() {
  const code = (text) => el("code", {}, text);
  const say = (...content) => el("p", { class: "powers" }, content);
  if (!server.review) return say("This server only shows the groups. To decide about them here, set ", code("BOC_TOKEN"), " and run ", code("boc serve --writable --set-aside FOLDER"), ".");
  if (!hasPass()) return say(el("button", { onclick: () => dispatchEvent(new Event("locked")) }, icon("lock"), "Enter the token to make changes"));
  if (!server.set_aside) return say(code("boc clean"), " obeys your choices. To move files from here, start the server with ", code("--set-aside FOLDER"), ".");
  return say("Spare files are moved to ", code(printable(server.set_aside)), ". Nothing is deleted.");
}
