// What is shown lives in the address's fragment, so that Back, reload and bookmarks work.

export const current = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const link = (route) =>
  `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value != null))}`;

export const uniqueName = () => Math.random().toString(36).slice(2, 10);

/** Show a new view. */
export function go(route) {
  history.pushState(null, "", link(route));
  dispatchEvent(new Event("routed"));
}

/** Record a change that the view has made to itself. */
export function amend(changes) {
  history.replaceState(history.state, "", link({ ...current(), ...changes }));
}

/** Open the view's nth picture over it. Stepping from one to the next adds nothing to the history. */
export function openDetail(number) {
  if ("open" in current()) amend({ open: number });
  else history.pushState({ ...history.state, overView: true }, "", link({ ...current(), open: number }));
  dispatchEvent(new Event("routed"));
}

export function closeDetail() {
  if (history.state?.overView) return history.back();
  amend({ open: null });
  dispatchEvent(new Event("routed"));
}
