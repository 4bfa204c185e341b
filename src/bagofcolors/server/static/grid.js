// Pictures in justified rows. Each leads to more like it; its caption opens it.

import { thumbnailOf } from "./api.js";
import { clamp, el, icon } from "./dom.js";
import { picture, strip } from "./picture.js";
import { link, openDetail } from "./route.js";
import { nameOf } from "./words.js";

/** `number` is the item's place among its view's `items`. */
export function tile(item, number, note) {
  const name = nameOf(item);
  const open = () => openDetail(number);
  const onkeydown = (event) => {
    if (event.key !== " ") return;
    event.preventDefault();
    open();
  };
  return el(
    "li",
    { class: "tile", style: { "--tile-shape": clamp(item.width / item.height, 0.56, 2) } },
    el(
      "a",
      { href: link({ like: item.key }), "aria-label": `More like ${name}${item.verified ? ", confirmed" : ""}`, onkeydown },
      picture(item, [thumbnailOf(item)], item.corners),
      el(
        "span",
        { class: "badges" },
        item.verified && el("span", { class: "badge confirmed" }, icon("check"), "Confirmed"),
        !item.online && el("span", { class: "badge" }, "Offline"),
      ),
      el("span", { class: "badge hint" }, icon("search"), "More like this"),
    ),
    item.colors && strip(item.colors),
    el(
      "button",
      { class: "caption", "aria-label": `Open ${name}`, title: `Open ${name}`, onclick: open },
      el("span", { class: "name" }, name),
      note && el("span", {}, note),
      icon("open"),
    ),
  );
}

export const grid = (tiles = []) => el("ul", { class: "grid", onkeydown: moveFocus }, tiles);

function moveFocus(event) {
  const from = event.target.closest(".tile");
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  const tiles = [...from.closest("main").querySelectorAll(".tile")];
  const at = tiles.indexOf(from);
  const ahead = step > 0 ? tiles.slice(at + 1) : tiles.slice(0, at).reverse();
  const to = ["ArrowUp", "ArrowDown"].includes(event.key) ? nearestInNextRow(from, ahead) : ahead[0];
  if (!to) return;
  event.preventDefault();
  to.querySelector("a").focus();
}

function nearestInNextRow(from, ahead) {
  const first = ahead.find((other) => other.offsetTop !== from.offsetTop);
  const middle = (node) => node.offsetLeft + node.offsetWidth / 2;
  const distance = (node) => Math.abs(middle(node) - middle(from));
  return ahead.filter((other) => other.offsetTop === first?.offsetTop).sort((a, b) => distance(a) - distance(b))[0];
}

/** An element that calls `more` whenever it nears the screen, for as long as that returns true. */
export function sentinel(more) {
  const node = el("div", { class: "sentinel" });
  const observer = new IntersectionObserver(
    async (entries) => {
      if (!entries.at(-1).isIntersecting) return;
      observer.unobserve(node);
      if (await more()) observer.observe(node);
    },
    { rootMargin: "1200px" },
  );
  observer.observe(node);
  return node;
}
