// Show the view that the address names.
//
// A view is {tab, title, node, ready, open}. `open(handle)` shows one of its pictures in the dialog.
// A search also has `terms`, which the search box shows, and says "described" when they change.
// A view's `refresh()`, if it has one, is called when it may have fallen behind the index.

import { collectionView } from "./collection.js";
import { closeDialog } from "./dialog.js";
import { focusKeeper, icon } from "./dom.js";
import { duplicatesView } from "./duplicates.js";
import { showFilters } from "./filters.js";
import { historyView } from "./history.js";
import { current, drafts, go, isSearch, parse, uniqueName } from "./route.js";
import { searchView } from "./search.js";
import { showTerms, showWords } from "./searchbox.js";
import { dropPass, server, signInForm, signOut, watchServer } from "./session.js";
import { offerThemes } from "./theme.js";
import { dismissToast, toast } from "./toast.js";
import { acceptUploads } from "./uploads.js";

const KEPT_VIEWS = 12;
const main = document.querySelector("main");
const exit = document.querySelector("#sign-out");
const views = new Map(); // by history entry, so that Back finds results and scrolling as they were
let shown;
let locked = false;

function build(route) {
  if ("duplicates" in route) return route.duplicates === "history" ? historyView() : duplicatesView(route);
  return isSearch(route) ? searchView(route) : collectionView(route);
}

function viewOfEntry() {
  if (!history.state?.view) history.replaceState({ view: uniqueName() }, "");
  const view = views.get(history.state.view) ?? build(current());
  views.delete(history.state.view);
  views.set(history.state.view, view);
  if (views.size > KEPT_VIEWS) views.delete(views.keys().next().value);
  return view;
}

function swapIn(view) {
  closeDialog();
  dismissToast();
  if (shown) Object.assign(shown, { scroll: scrollY, focus: document.activeElement });
  const refocus = focusKeeper();
  view.node.tabIndex = -1;
  main.replaceChildren(view.node);
  showWords(current());
  showTerms(view.terms);
  showFilters(current());
  if (shown && !document.activeElement.closest("#search, #filters")) {
    (view.node.contains(view.focus) ? view.focus : view.node).focus({ preventScroll: true });
    if (!view.focus) view.ready.then(() => document.activeElement === view.node && refocus(view.node));
  }
  scrollTo(0, view.scroll ?? 0);
  shown = view;
  document.body.dataset.view = view.tab;
  document.title = `${view.title} · bagofcolors`;
  for (const tab of document.querySelectorAll("[data-tab]")) {
    tab.ariaCurrent = tab.dataset.tab === view.tab ? "page" : null;
  }
}

async function render() {
  if (locked) return;
  const view = viewOfEntry();
  if (view !== shown) swapIn(view);
  await view.ready;
  if (view !== shown) return;
  const { open } = current();
  if (open) view.open(open);
  else closeDialog();
  view.refresh?.();
}

function setLocked(now) {
  if (now === locked) return;
  locked = now;
  document.body.classList.toggle("locked", locked);
  views.clear();
  shown = undefined;
  if (!locked) return render();
  dropPass();
  document.title = "bagofcolors";
  closeDialog();
  dismissToast();
  main.replaceChildren(signInForm(() => setLocked(false)));
  main.querySelector("input").focus();
}

history.scrollRestoration = "manual";
addEventListener("popstate", render);
addEventListener("routed", render);
addEventListener("locked", () => setLocked(true));
addEventListener("changed", () => views.forEach((view, entry) => view === shown || views.delete(entry)));
addEventListener("described", () => {
  exit.hidden = !server.token;
  showTerms(shown?.terms);
  shown?.refresh?.();
});
// What has been typed counts in the search that a link begins, too.
main.addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='#']");
  const route = anchor && !event.ctrlKey && !event.metaKey && !event.shiftKey && parse(anchor.hash);
  if (!route || !isSearch(route) || !Object.keys(drafts(route)).length) return;
  event.preventDefault();
  go({ ...route, ...drafts(route) });
});
// A link to the address that is showing would otherwise do nothing; this way it refreshes.
document.querySelector("header").addEventListener("click", (event) => {
  const anchor = event.target.closest("a");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(parse(anchor.hash));
});
exit.append(icon("out"));
exit.addEventListener("click", () => signOut().catch((error) => toast(`You are still signed in. ${error.message}`)));
offerThemes();
acceptUploads();
watchServer(() => locked);
render();
