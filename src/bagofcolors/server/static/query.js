// The picture of a search, an upload or one from the index, and the panel that shows it.

import { ask, cropOf, post, thumbnailOf } from "./api.js";
import { el, icon, segments } from "./dom.js";
import { mixLink } from "./mix.js";
import { picture, strip } from "./picture.js";
import { regionPicker } from "./region.js";
import { handleOf, keyOf, refine } from "./route.js";
import { server } from "./session.js";
import { Unusable, uploaded } from "./uploads.js";
import { facts, nameOf, pixels, placeOf } from "./words.js";

/** The images that have this handle's content, and the place among them of the one that it names. */
export async function lookUp(handle) {
  const { images } = await ask("api/images", { key: keyOf(handle), limit: 500, palettes: true });
  return { images, place: Math.max(images.findIndex((image) => handleOf(image) === handle), 0) };
}

async function uploadQuery(upload) {
  const { name, content, preview } = await uploaded(upload);
  const crop = async (box, area) => (await post("page/preview", { region: box.join(","), area }, content)).source;
  return { image: preview, name, sources: [preview.source], content, crop };
}

async function indexedQuery({ like: handle, time, page }) {
  const { images, place } = await lookUp(handle);
  const image = { ...images[place], time, page };
  if (!images.length) throw new Unusable("That picture is not in the index", "It may have been changed or removed.");
  const sources = [thumbnailOf(image), thumbnailOf(image, true)];
  const crop = images.some(({ path, online }) => path && online) && ((box, area) => cropOf(image, box, area));
  return { image, name: nameOf(image), sources, handle: handleOf(image), crop };
}

/** Resolves to {image, name, sources}, with `crop(box, area)` if its pixels are at hand; or to null. */
export const describePicture = (route) => (route.upload ? uploadQuery(route.upload) : route.like ? indexedQuery(route) : null);

/** A box drawn by pointer is a new search, which Back undoes; `moveBox` gets the many small steps of the keys. */
export function queryPanel({ picture: { image, name, sources, crop }, region, method }, moveBox) {
  const frame = picture(image, sources);
  const whole = el("button", { hidden: !region, onclick: () => refine({ region: null }) }, "Whole picture");
  const stage = el("div", { class: "query", style: { "--shape": image.width / image.height } }, frame);
  function moved(box) {
    whole.hidden = !box;
    stage.parentNode.classList.toggle("selecting", Boolean(box));
    moveBox(box);
  }
  const picker = crop && regionPicker(stage, image, region, { drawn: (box) => refine({ region: box.join(",") }), moved });
  const drags = matchMedia("(pointer: fine)").matches; // a finger scrolls, until there is a box
  const hint = crop ? drags && "Drag a box to search for a part." : "To search for a part, upload the picture itself.";
  const methods = { auto: "Same thing", similar: "Same kind" };
  return el(
    "section",
    { class: region ? "of-picture selecting" : "of-picture" },
    stage,
    el("div", { class: "about" }, el("h2", { class: "name", title: name }, name), el("p", {}, facts(placeOf(image), pixels(image), hint))),
    el("a", { href: mixLink(image.colors), "aria-label": "Search by these colours", title: "Search by these colours" }, strip(image.colors)),
    picker && el("div", { class: "row" }, el("button", { onclick: picker.begin }, icon("crop"), "Select a part"), whole),
    server.words && segments(methods, method ?? "auto", (chosen) => refine({ method: chosen === "auto" ? null : chosen })),
    picker?.hint,
  );
}
