// One picture, large, beside what it was found by.

import { thumbnailOf } from "./api.js";
import { el, icon, iconButton } from "./dom.js";
import { mixLink } from "./mix.js";
import { picture, strip } from "./picture.js";
import { cornersOf } from "./region.js";
import { closeDetail, link, openDetail } from "./route.js";
import { bytes, nameOf, pixels, printable } from "./words.js";

const dialog = document.querySelector("#detail");
let step;

dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeDetail();
});
dialog.addEventListener("click", (event) => event.target === dialog && closeDetail());
dialog.addEventListener("keydown", ({ key, altKey, metaKey }) => {
  if (!altKey && !metaKey && (key === "ArrowLeft" || key === "ArrowRight")) step(key === "ArrowLeft" ? -1 : 1);
});

const large = (item) => picture(item, [thumbnailOf(item), thumbnailOf(item, true)], item.corners);

const figure = (content, label, facts) =>
  el("figure", {}, el("div", { class: "stage" }, content), el("figcaption", {}, el("b", {}, label), facts));

const factsOf = (item) => `${pixels(item)} · ${bytes(item.bytes)}${item.online ? "" : " · offline"}`;

function reference(query, { best }) {
  if (best) return figure(large(best), "Best copy", factsOf(best));
  if (!query) return null;
  if (!query.image) return figure(strip(query.colors), "Your colours", query.name);
  return figure(picture(query.image, query.sources, query.region && cornersOf(query.region)), "Query", pixels(query.image));
}

function address({ path, id }) {
  const text = path ?? String(id);
  const code = el("code", {}, printable(text));
  const label = el("span", { "aria-live": "polite" }, path === null ? "Copy id" : "Copy path");
  async function onclick() {
    try {
      await navigator.clipboard.writeText(text);
      label.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code); // over plain HTTP, only localhost gets the clipboard
      label.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
  }
  return [code, el("button", { onclick }, icon("copy"), label)];
}

/** Show the view's nth item; with no such item, close. */
export function showDetail(view, number) {
  const item = view?.items?.[number];
  if (!item) return dialog.close();
  step = (by) => view.items[number + by] && openDetail(number + by);
  const focused = dialog.open && document.activeElement.ariaLabel;
  const buttons = [
    iconButton("left", "Previous", () => step(-1)),
    iconButton("right", "Next", () => step(1)),
    iconButton("close", "Close", closeDetail),
  ];
  const label = item.verified ? "Match" : view.query?.image ? "Look-alike" : item.best ? "Copy" : "Picture";
  dialog.replaceChildren(
    el(
      "header",
      {},
      el("h2", {}, nameOf(item)),
      item.verified && el("span", { class: "badge confirmed" }, icon("check"), "Confirmed"),
      el("div", { class: "row" }, buttons),
    ),
    el("div", { class: "pair" }, reference(view.query, item), figure(large(item), label, factsOf(item))),
    el(
      "footer",
      {},
      address(item),
      item.colors && el("a", { class: "button", href: mixLink(item.colors) }, strip(item.colors), "These colours"),
      el("a", { class: "button primary", href: link({ like: item.key }) }, icon("search"), "More like this"),
    ),
  );
  if (!dialog.open) dialog.showModal();
  (buttons.find((button) => button.ariaLabel === focused) ?? buttons.at(-1)).focus();
}
