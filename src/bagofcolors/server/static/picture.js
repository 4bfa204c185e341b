// One picture: its pixels or a placeholder, an outline over it, and its colours.

import { el, icon, svg } from "./dom.js";
import { percent } from "./words.js";

function placeholder({ path, online }) {
  const reason = path === null ? "Indexed by id" : online ? "File changed or missing" : "Offline";
  return el("span", { class: "placeholder" }, icon("image"), el("b", {}, "No preview"), reason);
}

/** Dark under light, with the rest dimmed, to show on any photo. A tile crops it as it does the picture. */
function outline({ width, height }, corners) {
  const points = corners.join(" ");
  const frame = { class: "outline", viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "xMidYMid slice" };
  const outside = svg("path", { d: `M0,0H${width}V${height}H0zM${points}z` });
  return svg("svg", frame, outside, svg("polygon", { points }), svg("polygon", { points }));
}

/** Later `sources` cover earlier ones as they arrive. `corners` are in the image's full-size pixels. */
export function picture(image, sources, corners) {
  const style = { "--shape": image.width / image.height, "--tint": image.colors?.[0]?.hex ?? "transparent" };
  let failures = 0;
  const onerror = (event) => {
    event.target.remove();
    if (++failures === sources.length) node.prepend(placeholder(image));
  };
  const layers = sources.map((src) => el("img", { loading: "lazy", alt: "", draggable: "false", onerror, src }));
  const node = el("span", { class: "picture", style }, layers, corners && outline(image, corners));
  return node;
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
