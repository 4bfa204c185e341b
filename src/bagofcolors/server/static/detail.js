// One picture, large, beside what it was found by. A small match is cut from the file itself and enlarged.

import { cropOf, thumbnailOf, videoOf } from "./api.js";
import { closeDialog, showDialog } from "./dialog.js";
import { copyButton, el, icon, segments } from "./dom.js";
import { verifiedBadge } from "./grid.js";
import { mixLink, painted } from "./mix.js";
import { picture, sharpen, strip } from "./picture.js";
import { closeUp, cornersOf, mapping, wholeOf } from "./quads.js";
import { lookUp } from "./query.js";
import { amend, current, handleOf, isHandle, likeLink, link, openDetail } from "./route.js";
import { server } from "./session.js";
import { toast } from "./toast.js";
import { bytes, clock, count, facts, folderOf, moment, nameOf, pixels, placeOf, printable } from "./words.js";

const SMALL_MATCH = 0.35; // of a picture's area; below it the match is shown close up
const CLOSE_UP_AREA = 2_000_000;
const ANIMATION = /\.(gif|a?png|webp|avif)$/i; // it has a duration, but no player takes it
const MATCHES = { copy: "The same picture", view: "Another view of it" };

const figure = (content, label, ...caption) =>
  el("figure", {}, el("div", { class: "stage" }, content), el("figcaption", {}, el("b", {}, label), caption));

/** A picture with `quad` outlined. Where that is small, the figure shows it close up, with a way out to the whole. */
function outlined({ image, sources, crop }, quad, label, caption) {
  const box = quad && closeUp(image, quad, SMALL_MATCH);
  const whole = picture(image, sources, quad);
  if (!box) return figure(whole, label, el("span", {}, caption));
  const part = picture(image, sources, quad, box);
  const inset = () => el("div", { class: "inset" }, whole);
  const stage = el("div", { class: "stage" }, part, inset());
  const views = segments({ [`${label} close`]: "Close-up", [`${label} whole`]: "Whole" }, `${label} close`, (view) =>
    stage.replaceChildren(...(view.endsWith("close") ? [part, inset()] : [whole])),
  );
  Promise.resolve(crop && sharpen(part, image, box, crop(box, CLOSE_UP_AREA))).then((sharp) => {
    if (!sharp) part.append(el("span", { class: "badges" }, el("span", { class: "badge" }, "Enlarged from a preview")));
  });
  return el("figure", {}, stage, el("figcaption", {}, el("b", {}, label), el("span", {}, caption), views));
}

/** The part of the query that matters: the hit's place in it if the hit lies well inside, else the chosen box. */
function partOfQuery({ image }, region, hit) {
  const inQuery = hit.corners && cornersOf(wholeOf(hit)).map(mapping(region ?? wholeOf(image), hit.corners).back);
  const [, , w, h] = region ?? wholeOf(image);
  const isInside = inQuery?.flat().every(Number.isFinite) && closeUp(image, inQuery, (SMALL_MATCH * w * h) / (image.width * image.height));
  return isInside ? inQuery : region && cornersOf(region);
}

function reference({ picture: query, region, text, mix } = {}, hit) {
  if (query) return outlined(query, partOfQuery(query, region, hit), "Query", pixels(query.image));
  if (text || !mix?.length) return null;
  const names = mix.map(({ color, share }) => `${color} ${Math.round(share)}%`).join(", ");
  return Object.assign(figure(strip(painted(mix)), "Your colours", el("span", {}, names)), { className: "of-mix" });
}

function address({ path, id }) {
  const text = path ?? String(id);
  const code = el("code", { title: printable(text) }, printable(text));
  return [code, copyButton(text, code, path === null ? "Copy id" : "Copy path", { "data-role": "copy" })];
}

/** Swaps the frame for the video itself, from that moment on. */
function playButton(item, shown) {
  function onclick() {
    const stage = shown.querySelector(".stage");
    function onerror() {
      video.remove();
      button.hidden = false;
      toast(`This browser cannot play the file, or it is not at hand.${item.time ? ` Open it in a player, ${placeOf(item)}.` : ""}`);
    }
    // A browser plays the sound of a video whose pictures it cannot decode, and reports no error.
    const onloadedmetadata = () => video.videoWidth || onerror();
    const video = el("video", { controls: true, autoplay: true, playsinline: true, onerror, onloadedmetadata, src: videoOf(item) });
    stage.append(video);
    video.focus();
    button.hidden = true;
  }
  const button = el("button", { class: "primary", "data-role": "play", onclick }, icon("play"), item.time ? `Play from ${clock(item.time)}` : "Play");
  return button;
}

/** The date, the folder and the fields, each a link to the pictures that share it. */
function fieldsOf({ path, taken, taken_from, metadata }) {
  const field = (name, value, route) => el("a", { class: "chip", href: link(route) }, el("span", {}, name), el("b", { class: "name", title: value }, value));
  const fields = Object.entries(metadata).map(([key, value]) => field(printable(key), printable(value), { where: `${key}=${value}` }));
  const folder = path !== null && folderOf(path);
  if (folder && server.roots.some((root) => folder.startsWith(root))) fields.unshift(field("Folder", nameOf({ path: folder }), { under: folder }));
  const dated = { name: "Dated by its name", sidecar: "Dated by its sidecar" }[taken_from] ?? "Taken";
  if (taken) fields.unshift(field(dated, moment(taken), { taken: taken.slice(0, 10) }));
  return fields.length > 0 && el("div", { class: "fields" }, fields);
}

function show(item, terms, steps) {
  const label = item.isUpload ? "Match" : (MATCHES[item.match] ?? (terms?.picture ? "Not verified" : "Picture"));
  const caption = facts(placeOf(item), pixels(item), bytes(item.bytes), item.verified && item.inliers && `${count(item.inliers, "keypoint")} agree`, !item.online && "offline");
  const own = { image: item, sources: [thumbnailOf(item), thumbnailOf(item, true)], crop: (box, area) => cropOf(item, box, area) };
  const shown = outlined(own, item.corners, label, caption);
  const plays = item.duration != null && item.path !== null && item.online && !ANIMATION.test(item.path);
  showDialog(
    { kind: "detail", title: nameOf(item), badge: verifiedBadge(item), ...steps },
    el("div", { class: "pair" }, reference(terms, item), shown),
    el(
      "footer",
      {},
      fieldsOf(item),
      address(item),
      item.colors?.length > 0 && el("a", { class: "button", href: mixLink(item.colors) }, strip(item.colors), "These colours"),
      el("a", { class: plays ? "button" : "button primary", href: likeLink(item) }, icon("search"), "More like this"),
      plays && playButton(item, shown),
    ),
  );
}

/** A picture that the pages loaded so far do not hold. `startAt` may make it the list's first. */
async function beyondList(handle, startAt) {
  const { images, place } = await lookUp(handle);
  if (!images.length) throw new Error("The picture that this address names is not in the index.");
  await startAt?.(images[place], place);
  return images[place];
}

/** Open the list's picture with this handle. Stepping on from the last that is loaded loads more. */
export async function openInList(list, handle, { terms, startAt }) {
  const isWanted = () => current().open === handle && list.node.isConnected;
  if (!isHandle(handle)) return amend({ open: null }); // an old bookmark, whose position may now be any picture
  let item;
  try {
    item = list.items[await list.seek(handle)] ?? (await beyondList(handle, startAt));
  } catch (error) {
    if (!isWanted()) return;
    amend({ open: null });
    closeDialog();
    return toast(error.message);
  }
  if (!isWanted()) return;
  const place = list.items.findIndex((other) => handleOf(other) === handleOf(item));
  async function next() {
    if (!list.items[place + 1]) await list.more();
    if (isWanted() && list.items[place + 1]) openDetail(list.items[place + 1]);
    else if (list.failed) toast("The next pictures could not be loaded.");
  }
  show(list.items[place] ?? item, place < 0 ? undefined : terms, {
    previous: place > 0 && (() => openDetail(list.items[place - 1])),
    next: place >= 0 && (place + 1 < list.items.length || list.next !== null) && next,
    origin: () => list.tileAt(place),
  });
}
