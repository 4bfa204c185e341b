// The one search box: words, a picture and colours, alone or together.

import { chip, el, icon, isSpokenFor } from "./dom.js";
import { toggleFilters } from "./filters.js";
import { lastMix, painted, readMix, rememberMix } from "./mix.js";
import { strip } from "./picture.js";
import { current, drafters, drafts, NO_PICTURE, refine } from "./route.js";
import { server } from "./session.js";
import { pickFile } from "./uploads.js";
import { printable } from "./words.js";

export const howToGetWords = () => [
  el("p", {}, "To search by any words, run these once. The second downloads a model of about 800\u00a0MB."),
  el("code", {}, 'pip install "bagofcolors[semantic]"'),
  el("code", {}, printable(server.add_words)),
];

const words = el("input", { type: "search", "aria-label": "Search", enterkeyhint: "search", autocomplete: "off" });
const chips = el("span", { class: "chips" });
const advice = el("div", { id: "advice", tabindex: -1, hidden: true });

const tool = (symbol, text, label, onclick, more) =>
  el("button", { type: "button", class: "tool", "aria-label": label, title: label, onclick, ...more }, icon(symbol), el("span", {}, text));

const unsent = () => (words.value.trim() === (current().text ?? "") ? null : { text: words.value.trim() || null });
drafters.push(unsent);

function openMixer() {
  const isOpen = "colors" in current();
  if (!isOpen || Object.keys(drafts()).length) refine(isOpen ? {} : lastMix());
  (document.querySelector(".of-colors") ?? document.querySelector(".panel"))?.focus();
}

async function onsubmit(event) {
  event.preventDefault();
  const text = words.value.trim();
  const areColors = text && !server.words && (await readMix(text).then(Boolean, () => false));
  words.blur(); // a phone's keyboard would cover the results
  refine(areColors ? { text: null, colors: text } : { text: text || null });
}

function drop(changes) {
  if ("colors" in changes) rememberMix({ colors: "" });
  document.querySelector(".tool").focus();
  refine(changes);
}

export function showWords({ text }) {
  words.value = text ?? "";
}

/** `terms` are the search's `picture` and `mix`, as far as they are known yet. */
export function showTerms({ picture, mix } = {}) {
  const route = current();
  const thumb = picture ? el("img", { src: picture.sources[0], alt: "", onerror: ({ target }) => target.replaceWith(icon("image")) }) : icon("image");
  const shown = [
    (route.like || route.upload) && chip(thumb, "Remove the picture", () => drop(NO_PICTURE)),
    "colors" in route && chip(mix?.length ? strip(painted(mix)) : icon("palette"), "Remove the colours", () => drop({ colors: null, subject: null })),
  ];
  chips.replaceChildren(...shown.filter(Boolean));
  advice.hidden = server.words !== false;
  if (!advice.hidden && !advice.children.length) advice.append(el("h2", {}, "Name some colours, such as “dark green and cream”"), ...howToGetWords());
  words.setAttribute("aria-describedby", advice.hidden ? "" : advice.id);
  if (!server.words) words.placeholder = chips.children.length ? "Name a colour" : "Name a colour, or drop a picture";
  else words.placeholder = chips.children.length ? "Add words" : "Describe a picture, or drop one";
}

document.querySelector("#search").append(
  el(
    "form",
    { onsubmit },
    icon("search"),
    chips,
    words,
    tool("image", "Picture", "Search by picture", pickFile),
    tool("palette", "Colours", "Search by colours", openMixer),
    tool("filter", "Filter", "Filter", toggleFilters, { "aria-controls": "filters", "aria-expanded": "false" }),
  ),
  advice,
);
words.addEventListener("search", () => !words.value && current().text && refine({ text: null })); // its own × was pressed
words.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  event.preventDefault(); // the browser would empty the box, and so end the search
  document.querySelector("main > *").focus({ preventScroll: true });
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || isSpokenFor(event) || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  words.focus();
});
