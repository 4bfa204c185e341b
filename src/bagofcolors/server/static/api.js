// Asking the server. Addresses are relative, so that a proxy may put the page under any path.

import { encode } from "./route.js";

/** An answer other than success. Any other error means that no answer came. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message ?? `The server answered with status ${status}.`);
    this.status = status;
  }
}

const SLOW_MS = 8000;
const overdue = new Set();

function setOverdue(request, isOverdue) {
  overdue[isOverdue ? "add" : "delete"](request);
  document.querySelector("#stalled").hidden = !overdue.size;
}

/** The page says when an answer is overdue, unless the request is `lengthy` by nature. It never gives up. */
export async function ask(path, parameters = {}, { lengthy, ...options } = {}) {
  let response, answer;
  const timer = lengthy ? null : setTimeout(() => setOverdue(timer, true), SLOW_MS);
  try {
    response = await fetch(`${path}?${encode(parameters)}`, options);
    answer = await (response.ok ? response.json() : response.json().catch(() => ({})));
  } catch {
    throw new Error("The server does not answer. Is boc serve still running?");
  } finally {
    clearTimeout(timer);
    setOverdue(timer, false);
  }
  if (response.ok) return answer;
  if (response.status === 401) dispatchEvent(new Event("locked"));
  throw new Refusal(response.status, answer.error);
}

export const post = (path, parameters, body) => ask(path, parameters, { method: "POST", body });

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

export function thumbnailOf({ key, time, page }, large) {
  const query = String(encode({ large, time, page }));
  return `api/thumbnails/${key}${query && "?"}${query}`;
}

/** A box of the file itself, with no loss but for being shrunk to `area` pixels. */
export const cropOf = ({ key, time, page }, box, area) => `page/crop/${key}?${encode({ region: box.join(","), area, time, page })}`;

export const videoOf = ({ key, time }) => `api/videos/${key}#t=${time ?? 0}`;
