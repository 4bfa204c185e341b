// Show the view that the address names. A view is {tab, title, node, ready}, and may have `items` and a `query`.

import { collectionView } from "./collection.js";
import { colorsView } from "./colors.js";
import { showDetail } from "./detail.js";
import { duplicatesView } from "./duplicates.js";
import { current, go, uniqueName } from "./route.js";
import { signInForm } from "./signin.js";
import { similarView } from "./similar.js";
import { offerThemes } from "./theme.js";
import { acceptUploads } from "./uploads.js";

const KEPT_VIEWS = 12;
const main = document.querySelector("main");
const views = new Map(); // by history entry, so that Back finds results and scrolling as they were
let shown;

function build(route) {
  if ("duplicates" in route) return duplicatesView();
  if ("colors" in route) return colorsView(route);
  return route.like || route.upload ? similarView(route) : collectionView();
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
  showDetail(null);
  if (shown) Object.assign(shown, { scroll: scrollY, focus: document.activeElement });
  main.replaceChildren(view.node);
  if (shown) (view.node.contains(view.focus) ? view.focus : view.node).focus({ preventScroll: true });
  scrollTo(0, view.scroll ?? 0);
  shown = view;
  document.title = `${view.title} · bagofcolors`;
  for (const tab of document.querySelectorAll("[data-tab]")) {
    tab.ariaCurrent = tab.dataset.tab === view.tab ? "page" : null;
  }
}

async function render() {
  const view = viewOfEntry();
  view.node.tabIndex = -1;
  if (view !== shown) swapIn(view);
  await view.ready;
  if (view === shown) showDetail(view, Number(current().open));
}

function restart() {
  views.clear();
  render();
}

history.scrollRestoration = "manual";
addEventListener("popstate", render);
addEventListener("routed", render);
addEventListener("locked", () => main.querySelector("form") || main.replaceChildren(signInForm(restart)));
// A link to the address that is showing would otherwise do nothing; this way it refreshes.
document.querySelector("header").addEventListener("click", (event) => {
  const anchor = event.target.closest("a");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(Object.fromEntries(new URLSearchParams(anchor.hash.slice(1))));
});
offerThemes();
acceptUploads();
render();
