// The one dialog, in which a picture or a pair of them is opened over its view.

import { pause } from "./api.js";
import { el, focusKeeper, iconButton, isSpokenFor } from "./dom.js";
import { closeDetail } from "./route.js";
import { raiseToast } from "./toast.js";

const dialog = document.querySelector("#detail");
const typed = []; // keys that wait their turn
let showing = {};
let settled = true; // or a promise of whether the change under way succeeded
let isFresh = false; // no click has begun since the dialog opened

/** Keys wait until `change` resolves, and so act on what slow typing would. If it gives false, they are dropped. */
export function holdKeys(change) {
  settled = change;
  change.then(() => typed.length || (settled === change && (settled = true)));
}

/** Do what this key does, in its turn. */
export async function press(name) {
  if (typed.push(name) > 1) return;
  try {
    while (typed.length) {
      const awaited = settled;
      const succeeded = await awaited;
      if (awaited !== settled) continue;
      settled = true;
      if (!succeeded || !dialog.open) break;
      if (showing.keys[typed[0]]) await showing.keys[typed[0]]();
      await pause(0); // for what the key has opened to be drawn
      typed.shift();
    }
  } finally {
    typed.length = 0;
  }
}

/** At once, so that no waiting key acts on it while the address is still going back. */
export function leaveDialog() {
  closeDialog();
  closeDetail();
}

dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeDetail();
});
// The rest of the double click that opened the dialog must not press whatever now lies there.
dialog.addEventListener(
  "click",
  (event) => {
    isFresh &&= event.detail > 1;
    if (isFresh) event.preventDefault(), event.stopPropagation();
    else if (event.target === dialog) closeDetail();
  },
  { capture: true },
);
addEventListener("keydown", (event) => {
  const name = event.key.length === 1 ? event.key.toLowerCase() : (event.shiftKey ? "Shift+" : "") + event.key;
  if (!dialog.open || isSpokenFor(event) || !(name in showing.keys) || (name === "Escape" && !typed.length)) return;
  event.preventDefault();
  if (!event.repeat || (event.key.startsWith("Arrow") && !typed.length)) press(name); // a held key must not decide about file after file
});

/**
 * `previous` and `next` are functions, or false at an end. `keys` maps more keys to functions.
 * `origin()` is the element that gets the focus when the dialog closes.
 */
export function showDialog({ kind, title, badge, previous, next, keys, origin }, ...content) {
  const refocus = focusKeeper();
  const step = (symbol, label, key, act) => Object.assign(iconButton(symbol, label, () => press(key)), { ariaDisabled: !act, hidden: previous === undefined && next === undefined });
  const buttons = [step("left", "Previous", "ArrowLeft", previous), step("right", "Next", "ArrowRight", next), iconButton("close", "Close", closeDetail)];
  const header = el("header", {}, el("h2", { id: "detail-title", class: "name", title }, title), badge, el("div", { class: "row" }, buttons));
  showing = { keys: { ArrowLeft: previous, ArrowRight: next, Escape: leaveDialog, ...keys }, origin };
  dialog.className = kind;
  dialog.replaceChildren(header, ...content);
  const stepping = dialog.open;
  if (!stepping) dialog.showModal();
  isFresh ||= !stepping;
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
