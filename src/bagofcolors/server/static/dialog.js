// The one dialog, in which a picture or a pair of them is opened over its view.

import { el, focusKeeper, iconButton, isSpokenFor } from "./dom.js";
import { closeDetail } from "./route.js";
import { raiseToast } from "./toast.js";

const dialog = document.querySelector("#detail");
let showing = {};

dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeDetail();
});
dialog.addEventListener("click", (event) => event.target === dialog && closeDetail());
addEventListener("keydown", (event) => {
  const name = event.key.length === 1 ? event.key.toLowerCase() : (event.shiftKey ? "Shift+" : "") + event.key;
  const act = dialog.open && !isSpokenFor(event) && showing.keys[name];
  if (!act) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) act(); // a held key must not decide about file after file
});

/**
 * `previous` and `next` are functions, or missing at an end. `keys` maps more keys to functions.
 * `origin()` is the element that gets the focus when the dialog closes.
 */
export function showDialog({ kind, title, badge, previous, next, keys, origin }, ...content) {
  const refocus = focusKeeper();
  const step = (symbol, label, act) => Object.assign(iconButton(symbol, label, () => act && act()), { ariaDisabled: !act });
  const buttons = [step("left", "Previous", previous), step("right", "Next", next), iconButton("close", "Close", closeDetail)];
  const header = el("header", {}, el("h2", { id: "detail-title", class: "name", title }, title), badge, el("div", { class: "row" }, buttons));
  showing = { keys: { ArrowLeft: previous, ArrowRight: next, ...keys }, origin };
  dialog.className = kind;
  dialog.replaceChildren(header, ...content);
  const stepping = dialog.open;
  if (!stepping) dialog.showModal();
  if (!(stepping && refocus(dialog))) buttons.at(-1).focus();
  raiseToast();
}

export function closeDialog() {
  if (!dialog.open) return;
  dialog.close();
  raiseToast();
  dialog.replaceChildren();
  showing.origin()?.focus();
}
