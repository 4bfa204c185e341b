// What this server holds and allows, and signing in to it.
//
// The cookie can only read. Changes need the session's pass, which is kept for this tab alone.

import { ask, pause, post, Refusal } from "./api.js";
import { el, notice } from "./dom.js";

const WATCH_MS = 3000;
const tabs = new BroadcastChannel("sign-out");

/** As `page/setup` last gave it. */
export const server = {};

export async function refreshServer() {
  const before = JSON.stringify(server);
  Object.assign(server, await ask("page/setup"));
  if (JSON.stringify(server) !== before) dispatchEvent(new Event("described"));
}

/** Keeps `server` true while the page is in sight, and finds out if the session has ended. */
export async function watchServer(isLocked) {
  const look = async () => document.hidden || isLocked() || (await refreshServer().catch(() => {}));
  document.addEventListener("visibilitychange", look);
  for (;;) await pause(WATCH_MS).then(look);
}

export const hasPass = () => sessionStorage.getItem("pass") !== null;

export const dropPass = () => sessionStorage.removeItem("pass");

const bearing = (secret) => ({ method: "POST", headers: { Authorization: `Bearer ${secret}` } });

export const change = (path, body) => ask(path, {}, { ...bearing(sessionStorage.getItem("pass")), body: JSON.stringify(body), lengthy: true });

function leave() {
  sessionStorage.clear();
  location.replace(location.pathname); // which also empties the page's memory of what was seen
}

tabs.addEventListener("message", leave);

export async function signOut() {
  await post("page/sign-out");
  tabs.postMessage(null);
  leave();
}

export function signInForm(signedIn) {
  const field = el("input", { type: "password", "aria-label": "Token", required: true, autocomplete: "current-password" });
  const problem = el("p", { role: "alert", class: "doubt" });
  async function onsubmit(event) {
    event.preventDefault();
    const token = field.value.trim();
    problem.textContent = "";
    try {
      if (!/^[!-~]+$/.test(token)) throw new Refusal(401); // no token has other letters, and no header can
      sessionStorage.setItem("pass", (await ask("page/sign-in", {}, bearing(token))).pass);
      signedIn();
    } catch (error) {
      problem.textContent = error.status === 401 ? "That token was not accepted." : error.message;
    }
  }
  const form = el("form", { onsubmit }, field, el("button", { class: "primary" }, "Unlock"));
  return notice("lock", "This collection is private", "Enter the token that the server was started with.", form, problem);
}
