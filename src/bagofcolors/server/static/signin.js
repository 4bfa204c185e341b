// Trading the server's token for a cookie.

import { ask } from "./api.js";
import { el, notice } from "./dom.js";

export function signInForm(signedIn) {
  const token = el("input", { type: "password", "aria-label": "Token", required: true, autofocus: true });
  const problem = el("p", { role: "alert", class: "doubt" });
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await ask("page/sign-in", {}, { method: "POST", headers: { Authorization: `Bearer ${token.value}` } });
      signedIn();
    } catch {
      problem.textContent = "That token was not accepted.";
    }
  }
  const form = el("form", { onsubmit }, token, el("button", { class: "primary" }, "Unlock"));
  return notice("lock", "This collection is private", "Enter the token that the server was started with.", form, problem);
}
