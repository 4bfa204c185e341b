// Pictures in justified rows. Each opens, and has a link to more like it.

import { cropOf, thumbnailOf } from "./api.js";
import { clamp, el, icon } from "./dom.js";
import { picture, sized, strip } from "./picture.js";
import { closeUp } from "./quads.js";
import { likeLink, openDetail } from "./route.js";
import { nameOf, placeOf } from "./words.js";

const TINY_MATCH = 0.12; // of the picture's area; below it the tile magnifies the match
const LOUPE_AREA = 300 * 300;

const verdictOf = ({ verified, match, isUpload }) => (isUpload ? "Same file" : verified && `Verified ${match}`);

/** A copy stands out more than another view, since it answers "is this my original?". */
export const verifiedBadge = (hit) =>
  verdictOf(hit) && el("span", { class: `badge verified ${hit.isUpload ? "copy" : hit.match}` }, icon("check"), hit.isUpload ? verdictOf(hit) : [el("span", {}, "Verified "), hit.match]);

export const placeBadge = (item) => placeOf(item) && el("span", { class: "badge place" }, item.duration != null && icon("play"), placeOf(item));

function loupe(item) {
  const box = item.corners && item.path !== null && closeUp(item, item.corners, TINY_MATCH);
  const onerror = ({ target }) => target.remove();
  const side = box && box[0] + box[2] / 2 > item.width / 2 ? "left" : "right"; // away from the match
  return box && el("img", { class: `loupe ${side}`, loading: "lazy", alt: "", onerror, src: cropOf(item, box, LOUPE_AREA) });
}

export function tile(given, { note, badge, open = () => openDetail(given) } = {}) {
  const item = sized(given);
  const name = nameOf(item);
  return el(
    "li",
    { class: "tile", style: { "--tile-shape": clamp(item.width / item.height, 0.56, 2) } },
    el(
      "button",
      { class: "opener", "aria-label": [`Open ${name}`, verdictOf(item), placeOf(item)].filter(Boolean).join(", "), onclick: open },
      picture(item, [thumbnailOf(item)], item.corners),
      loupe(item),
      el("span", { class: "badges" }, verifiedBadge(item), badge, placeBadge(item), !item.online && el("span", { class: "badge" }, "Offline")),
    ),
    item.colors && strip(item.colors),
    el(
      "div",
      { class: "caption" },
      el("span", { class: "name", title: name }, name),
      note && el("span", {}, note),
      !item.isUnseen && el("a", { class: "like", href: likeLink(item), "aria-label": `More like ${name}` }, el("span", {}, "More like this"), icon("search")),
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
  to.querySelector(".opener").focus();
}

function nearestInNextRow(from, ahead) {
  const first = ahead.find((other) => other.offsetTop !== from.offsetTop);
  const middle = (node) => node.offsetLeft + node.offsetWidth / 2;
  const distance = (node) => Math.abs(middle(node) - middle(from));
  return ahead.filter((other) => other.offsetTop === first?.offsetTop).sort((a, b) => distance(a) - distance(b))[0];
}

/** An element that calls `near` once, when it nears the screen. */
export function sentinel(near) {
  const node = el("div", { class: "sentinel" });
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.at(-1).isIntersecting) return;
      observer.disconnect();
      near();
    },
    { rootMargin: "1200px" },
  );
  observer.observe(node);
  return node;
}
