// Asking the server. Addresses are relative, so that a proxy may put the page under any path.

export async function ask(path, parameters = {}, options = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null));
  let response;
  try {
    response = await fetch(`${path}?${query}`, options);
  } catch {
    throw new Error("The server does not answer. Is boc serve still running?");
  }
  if (response.ok) return response.json();
  if (response.status === 401) dispatchEvent(new Event("locked"));
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server answered with status ${response.status}.`);
}

export const post = (path, parameters, body) => ask(path, parameters, { method: "POST", body });

export const thumbnailOf = ({ key }, large = false) => `api/thumbnails/${key}${large ? "?large=true" : ""}`;
