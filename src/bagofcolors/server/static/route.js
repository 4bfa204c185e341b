// What is shown lives in the address's fragment, so that Back, reload and bookmarks work.
//
// A search is any of `text`, `colors` (with `subject`) and a picture: `like` (at a `time` or `page`) or `upload`, with `region` and `method`.
// `taken`, `under`, `where` and `group` filter it, or the collection. `open` names the picture that is open over the view.

/** Without what is null, and with a list as its name repeated. */
export const encode = (values) =>
  new URLSearchParams(
    Object.entries(values).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one])),
  );

export function parse(hash) {
  const parts = new URLSearchParams(hash.slice(1));
  return { ...Object.fromEntries(parts), under: parts.getAll("under"), where: parts.getAll("where") };
}

export const current = () => parse(location.hash);

export const link = (route) => `#${encode(route)}`;

export const filtersOf = ({ taken, under, where, group }) => ({ taken, under, where, group });

/** As the API takes them. Commas part several periods. */
export const conditionsOf = ({ taken, under, where }) => ({ taken: taken?.split(",").map((period) => period.trim()).filter(Boolean), under, where });

export const isFiltered = ({ taken, under, where }) => Boolean(taken || under.length || where.length);

export const isSearch = (route) => ["text", "colors", "like", "upload"].some((term) => route[term] != null);

export const NO_PICTURE = { like: null, time: null, page: null, upload: null, region: null, method: null };

export const uniqueName = () => Math.random().toString(36).slice(2, 10);

/** Names one image for good: its content's key, and a hash of its path or id to tell identical files apart. */
export function handleOf({ key, path, id }) {
  let hash = 0x811c9dc5; // FNV-1a
  for (const letter of JSON.stringify([path, id])) hash = Math.imul(hash ^ letter.codePointAt(0), 0x01000193);
  return `${key}.${(hash >>> 0).toString(36)}`;
}

export const isHandle = (text) => /^[0-9a-f]{32}/.test(text);

export const keyOf = (handle) => handle.split(".")[0];

export const likeLink = (item) => link({ like: handleOf(item), time: item.time, page: item.page, ...filtersOf(current()) });

/** Show a new view. */
export function go(route) {
  history.pushState(null, "", link(route));
  dispatchEvent(new Event("routed"));
}

/** For each field, a function that gives what was typed there and not yet sent, as changes to a route. */
export const drafters = [];

export const drafts = (route = current()) => Object.assign({}, ...drafters.map((draft) => draft(route)));

/** Show the present search with some of its terms or filters changed, and with all that has been typed. */
export const refine = (changes) => go({ ...current(), duplicates: null, open: null, ...drafts(), ...changes });

/** Record a change that the view has made to itself. */
export function amend(changes) {
  history.replaceState(history.state, "", link({ ...current(), ...changes }));
}

/** The same, as a step that Back undoes. The view goes with the new entry, so the old one gets its own. */
export function advance(changes) {
  const { state } = history;
  history.replaceState(null, "");
  history.pushState(state, "", link({ ...current(), ...changes }));
}

/** Open a picture over the view. Stepping from one to the next adds nothing to the history. */
export const openDetail = (item) => openOver(handleOf(item));

export function openOver(open) {
  if ("open" in current()) amend({ open });
  else history.pushState({ ...history.state, overView: true }, "", link({ ...current(), open }));
  dispatchEvent(new Event("routed"));
}

export function closeDetail() {
  if (history.state?.overView) return history.back();
  amend({ open: null });
  dispatchEvent(new Event("routed"));
}
