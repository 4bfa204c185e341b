// One picture: its pixels or a placeholder, an outline over it, and its colours.

import { pause } from "./api.js";
import { el, icon, svg } from "./dom.js";
import { boundsOf, middleOf, wholeOf } from "./quads.js";
import { percent } from "./words.js";

const RETRY_MS = 1500;
const RETRIES = 3; // for a server that is there, and yet sends no picture
let returning;

/** Resolves when the server answers again. All that wait share one poll. */
function serverIsBack() {
  async function poll() {
    do await pause(RETRY_MS);
    while (!(await fetch("api/health").then(({ ok }) => ok, () => false)));
    returning = null;
  }
  return (returning ??= poll());
}

/** An <img> is not told why it failed, so this asks again. 0 means no answer. */
const statusOf = (source) => fetch(source).then(({ status }) => status, () => 0);

const placeholder = (title, reason) => el("span", { class: "placeholder" }, icon("image"), el("b", {}, title), reason);

/** A file that the index knows only by its bytes, such as a video, gets a shape for its placeholder. */
export const sized = (item) => (item.width ? item : { ...item, width: 4, height: 3, isUnseen: true });

const absence = ({ path, online }) => (path === null ? "Indexed by id" : online ? "File changed, missing or unreadable" : "Offline");

/** Dark under light, with the rest dimmed, to show on any photo. */
function outline({ width, height }, corners) {
  const points = corners.join(" ");
  const frame = { class: "outline", viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" };
  const outside = svg("path", { d: `M0,0H${width}V${height}H0zM${points}z` });
  return svg("svg", frame, outside, svg("polygon", { points }), svg("polygon", { points }));
}

/** The style that lays a box over the whole of its image. */
export const placed = ({ width, height }, [x, y, w, h]) => ({
  left: `${(100 * x) / width}%`,
  top: `${(100 * y) / height}%`,
  width: `${(100 * w) / width}%`,
  height: `${(100 * h) / height}%`,
});

/**
 * Later `sources` cover earlier ones as they arrive. `corners` are outlined, and stay in sight where the
 * picture is cut to fit. With a `box`, only that part shows.
 */
export function picture(image, sources, corners, box = wholeOf(image)) {
  const [x, y] = middleOf(corners && box[2] === image.width ? boundsOf(corners, image) : box);
  const style = {
    "--shape": box[2] / box[3],
    "--whole-shape": image.width / image.height,
    "--zoom": image.width / box[2],
    "--x": x / image.width,
    "--y": y / image.height,
    "--tint": image.colors?.[0]?.hex ?? "transparent",
  };
  const sheet = el("span", { class: "sheet" }, !image.isUnseen && sources.map((source) => layer(source)), corners && outline(image, corners));
  const node = el("span", { class: "picture", style }, sheet);

  function explain(why) {
    node.querySelector(".placeholder")?.remove();
    if (why && !sheet.querySelector("img:not([hidden])")) node.append(why);
  }

  function layer(src, tries = 0) {
    async function onerror({ target }) {
      target.hidden = true;
      const status = await statusOf(src);
      if (status === 404 || status === 400) return explain(placeholder("No preview", absence(image)));
      if (status === 401) return dispatchEvent(new Event("locked"));
      explain(placeholder("Not loaded", status ? "The server did not send it" : "The server does not answer"));
      if (tries >= RETRIES) return;
      await serverIsBack();
      target.replaceWith(layer(src, status && status !== 503 ? tries + 1 : tries));
    }
    return el("img", { loading: "lazy", alt: "", draggable: "false", onerror, onload: () => explain(null), src });
  }

  if (image.isUnseen) explain(placeholder("Video", "Compared by its bytes"));
  return node;
}

/** Cover a box of the picture with sharper pixels. Resolves to whether they came. */
export async function sharpen(node, image, box, source) {
  const layer = el("img", { class: "sharp", alt: "", draggable: "false", style: placed(image, box) });
  const sheet = node.querySelector(".sheet");
  try {
    layer.src = await source;
    await layer.decode();
  } catch {
    return false;
  }
  sheet.querySelector(".sharp")?.remove();
  sheet.insertBefore(layer, sheet.querySelector("svg"));
  return true;
}

/** `colors` are [{hex, share}]. */
export const strip = (colors = []) =>
  el(
    "span",
    { class: "strip" },
    colors.map(({ hex, share }) =>
      el("span", { title: `${hex} ${percent(share)}`, style: { background: hex, "flex-grow": 100 * share } }),
    ),
  );
