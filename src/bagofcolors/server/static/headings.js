// What is said above a search's hits. It claims only what the hits so far show.

import { caution, el, notice } from "./dom.js";
import { mixLink, NAMED } from "./mix.js";
import { strip } from "./picture.js";
import { isFiltered } from "./route.js";
import { server } from "./session.js";
import { count, listed, printable } from "./words.js";

const IDEAS = {
  Harbour: { navy: 60, white: 25, red: 15 },
  Autumn: { rust: 40, mustard: 30, brown: 30 },
  Meadow: { green: 55, "sky blue": 30, yellow: 15 },
  Blossom: { pink: 55, cream: 30, maroon: 15 },
};

const say = (title, ...sentences) => [el("h1", {}, title), el("p", {}, sentences.filter(Boolean).join(" "))];

const undescribed = () => `Left out, since they are not yet described for words: ${count(server.without_words, "picture")}.`;

function invitation(subject) {
  const ideas = Object.entries(IDEAS).map(([name, shares]) => {
    const colors = Object.entries(shares).map(([color, share]) => ({ color, hex: NAMED[color], share: share / 100 }));
    return el("a", { href: mixLink(colors, subject) }, strip(colors), name);
  });
  return notice("palette", "Search by colour", "Pick a colour, or start from one of these.", el("div", { class: "ideas" }, ideas));
}

function nothing({ text, picture, method }, route) {
  if ((text || method === "similar") && server.without_words) {
    const reason = `${undescribed()} To finish, run this.`;
    return notice("search", "Nothing found", reason, el("code", {}, printable(server.add_words)));
  }
  if (isFiltered(route)) return notice("filter", "Nothing found", "Try fewer filters.");
  if (!text && !picture) return notice("palette", "Nothing has these colours", "Try another shade.");
  return notice("search", "Nothing found", `The index has no ${picture?.handle ? "other " : ""}picture to compare with this.`);
}

function verdict({ items, next }, order) {
  const others = items.filter((hit) => !hit.isUpload);
  const verified = others.filter((hit) => hit.verified);
  const isIndexed = others.length < items.length;
  // Words and colours can rank a verified match below others, and so on a later page.
  const goesOn = next !== null && (items.at(-1).verified || order);
  const none = `No ${isIndexed ? "other " : ""}verified match${goesOn ? " so far" : ""}`;
  if (!verified.length) return isIndexed ? say("This file is in the index", `${none}.`, order) : say(none, order ?? "These are the nearest in looks.");
  const title = count(verified.length, "verified match", "verified matches");
  const copies = verified.filter((hit) => hit.match === "copy").length;
  const views = verified.length - copies;
  const kinds = listed([copies && `${count(copies, "copy", "copies")} of this picture`, views && `${count(views, "other view")} of what it shows`]);
  const rest = verified.length < others.length && "The others are not verified.";
  return say(goesOn ? `At least ${title}` : title, `${kinds}${copies || isIndexed || goesOn ? "" : ", but no copy"}.`, isIndexed && "The file itself is in the index too.", rest, order);
}

function titleOf(list, { text, picture, mix, subject, method }) {
  if (!text && !picture) return say("Closest in colour", `Percentages show how well each ${subject ? "subject" : "picture"} fits your mix.`);
  const used = [picture && "picture", text && "words", mix.length && "colours"].filter(Boolean);
  const order = used.length > 1 ? `Ranked by your ${listed(used)} together.` : null;
  if (!picture) return say(`Closest to “${printable(text)}”`, order);
  if (method === "similar") return say("Closest in kind", order, !text && server.without_words > 0 && undescribed());
  if (server.features === "color") return say("Look-alikes", "This index has no local features, so it cannot verify a match.", order);
  return verdict(list, order);
}

export function headingOf(list, terms, route) {
  const { text, picture, mix, subject, warning } = terms;
  if (!text && !picture && !mix.length) return [invitation(subject)];
  if (!list.items.length) return [nothing(terms, route)];
  return [...titleOf(list, terms), ...[warning, picture?.image.warning].filter(Boolean).map((doubt) => caution(printable(doubt)))];
}
