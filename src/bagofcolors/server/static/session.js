// What this server holds and allows, and signing in to it.
//
// The cookie can only read. Changes need the token itself, which is kept for this tab alone.

import { ask, post, Refusal } from "./api.js";
import { el, notice } from "./dom.js";

/** As `page/setup` last gave it. */
export const server = {};

export async function refreshServer() {
  Object.assign(server, await ask("page/setup"));
  dispatchEvent(new Event("described"));
}

export const hasToken = () => sessionStorage.getItem("token") !== null;

const bearing = (token) => ({ method: "POST", headers: { Authorization: `Bearer ${token}` } });

export const change = (path, body) => ask(path, {}, { ...bearing(sessionStorage.getItem("token")), body: JSON.stringify(body) });

export async function signOut() {
  sessionStorage.removeItem("token");
  await post("page/sign-out");
  location.replace(location.pathname); // which also empties the page's memory of what was seen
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
      await ask("page/sign-in", {}, bearing(token));
      sessionStorage.setItem("token", token);
      signedIn();
    } catch (error) {
      problem.textContent = error.status === 401 ? "That token was not accepted." : error.message;
    }
  }
  const form = el("form", { onsubmit }, field, el("button", { class: "primary" }, "Unlock"));
  return notice("lock", "This collection is private", "Enter the token that the server was started with.", form, problem);
}
