// A sentence on what has just happened, which stays until it is dismissed or replaced.

import { el, iconButton } from "./dom.js";

const node = document.querySelector("#toast");
const stalled = document.querySelector("#stalled");

// The page makes room for it, or on a phone it would cover the last buttons.
new ResizeObserver(() => document.documentElement.style.setProperty("--toast", `${node.hasChildNodes() ? node.offsetHeight + 28 : 0}px`)).observe(node);

/** All that lies outside an open dialog is out of reach, so the toast moves into it. */
export function raiseToast() {
  const host = document.querySelector("dialog[open]") ?? document.body;
  if (node.parentNode !== host) host.append(node, stalled);
}

export const dismissToast = () => node.replaceChildren();

export function toast(text, undo) {
  function onclick() {
    dismissToast();
    undo();
  }
  const button = undo ? [el("button", { class: "undo", "aria-keyshortcuts": "U", onclick }, "Undo", el("kbd", { "aria-hidden": "true" }, "U"))] : [];
  node.replaceChildren(el("span", {}, text), ...button, iconButton("close", "Dismiss", dismissToast));
}
