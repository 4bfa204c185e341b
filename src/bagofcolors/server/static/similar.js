// Search by a picture: an upload, or one from the index.

import { ask, post, thumbnailOf } from "./api.js";
import { el, failure, icon, notice } from "./dom.js";
import { hitList } from "./hits.js";
import { mixLink } from "./mix.js";
import { picture, strip } from "./picture.js";
import { regionPicker } from "./region.js";
import { go } from "./route.js";
import { pickFile, uploaded } from "./uploads.js";
import { count, nameOf, pixels, printable } from "./words.js";

const previews = new WeakMap(); // by file, since each new box is a new view

async function uploadQuery(file) {
  if (!previews.has(file)) previews.set(file, await post("page/preview", {}, file));
  const image = previews.get(file);
  return { image, name: printable(file.name), sources: [image.source], hasPixels: true };
}

async function indexedQuery(key) {
  const { images } = await ask("api/images", { key, palettes: true });
  const [image] = images;
  if (!image) throw new Error("That picture is no longer in the index.");
  const sources = [thumbnailOf(image), thumbnailOf(image, true)];
  return { image, name: nameOf(image), sources, hasPixels: images.some(({ path, online }) => path && online) };
}

function queryPanel({ image, name, sources, hasPixels, region }, searchIn) {
  const frame = picture(image, sources);
  const picker = hasPixels && regionPicker(frame, image, region, searchIn);
  const hint = hasPixels ? "Drag a box to search for a part." : "To search for a part, drop the picture itself here.";
  return [
    el("div", { class: "query" }, frame),
    el(
      "div",
      { class: "about" },
      el("div", {}, el("h2", {}, name), el("p", {}, pixels(image))),
      el("a", { href: mixLink(image.colors), "aria-label": "Search by these colours" }, strip(image.colors)),
      el("p", {}, hint),
      el(
        "div",
        { class: "row" },
        picker && el("button", { onclick: picker.begin }, icon("crop"), "Select a part"),
        region && el("button", { onclick: () => searchIn(null) }, "Whole picture"),
      ),
    ),
  ];
}

function verdict(hits, verifies) {
  const confirmed = hits.filter((hit) => hit.verified).length;
  const say = (title, text) => [el("h1", {}, title), el("p", {}, text)];
  if (!hits.length) return say("Nothing found", "The index has no picture to compare with this one.");
  if (!verifies) return say("Similar colours", "This index is colour-only, so it cannot confirm a match.");
  if (!confirmed) return say("No confirmed match", "These only look alike.");
  const title = count(confirmed, "confirmed match", "confirmed matches");
  return say(title, confirmed < hits.length ? "The others only look alike." : "");
}

export function similarView({ like, upload, region }) {
  const file = uploaded(upload);
  const view = { tab: "pictures", title: "Search by picture", node: el("div", { class: "split" }) };
  const pick = el("button", { class: "primary", onclick: pickFile }, "Pick a picture");
  if (upload && !file) {
    view.node.append(notice("image", "That upload is gone", "Uploads are not stored. Drop or pick it again.", pick));
    return view;
  }
  const info = ask("api/info").catch(() => ({}));
  let verifies;
  const list = hitList({
    async find(k) {
      const options = { k, region, palettes: true };
      const { hits } = await (file ? post("api/search", options, file) : ask("api/search", { key: like, ...options }));
      verifies = (await info).features !== "color";
      return hits;
    },
    heading: (hits) => verdict(hits, verifies),
  });
  const panel = el("aside", { class: "panel of-picture" });
  const described = (file ? uploadQuery(file) : indexedQuery(like)).then(
    (query) => {
      view.query = { ...query, region: region?.split(",").map(Number) };
      panel.append(...queryPanel(view.query, (box) => go({ like, upload, region: box?.join(",") })));
    },
    (error) => view.node.replaceChildren(failure(error)),
  );
  view.node.append(panel, list.node);
  return Object.assign(view, { items: list.items, ready: Promise.all([described, list.refresh()]) });
}
