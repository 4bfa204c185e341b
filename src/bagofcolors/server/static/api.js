// Asking the server. Addresses are relative, so that a proxy may put the page under any path.

import { encode } from "./route.js";

/** An answer other than success. Any other error means that no answer came. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message ?? `The server answered with status ${status}.`);
    this.status = status;
  }
}

export async function ask(path, parameters = {}, options = {}) {
  let response, answer;
  try {
    response = await fetch(`${path}?${encode(parameters)}`, options);
    answer = await (response.ok ? response.json() : response.json().catch(() => ({})));
  } catch {
    throw new Error("The server does not answer. Is boc serve still running?");
  }
  if (response.ok) return answer;
  if (response.status === 401) dispatchEvent(new Event("locked"));
  throw new Refusal(response.status, answer.error);
}

export const post = (path, parameters, body) => ask(path, parameters, { method: "POST", body });

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

export const thumbnailOf = ({ key }, large = false) => `api/thumbnails/${key}${large ? "?large=true" : ""}`;

/** A box of the file itself, with no loss but for being shrunk to `area` pixels. */
export const cropOf = ({ key }, box, area) => `page/crop/${key}?${encode({ region: box.join(","), area })}`;
