// The file to keep and another member of its group, side by side or flipped, with their differences marked.

import { ask, pause } from "./api.js";
import { canChoose, canMove } from "./choices.js";
import { press, showDialog } from "./dialog.js";
import { deliberate, el, icon, iconButton } from "./dom.js";
import { roleBadge, sparing, standing, whereIs } from "./groups.js";
import { memberLabel } from "./paths.js";
import { viewer } from "./viewer.js";
import { bytes, count, facts, moment, nameOf, pixels, printable } from "./words.js";

const ZOOM_STEP = 1.6;
const PAN_STEP = 0.25; // of a pane
const LINGER_MS = 150; // comparing reads both files, which is not worth it for a pair that is only stepped past
const liked = { flipping: false, marks: true }; // from one pair to the next

/** Its click waits its turn like the key. The rest of a double click decides nothing. */
function keyed(key, label, properties, decides) {
  const [hint, act] = [el("kbd", { "aria-hidden": "true" }, key), () => press(key.toLowerCase())];
  return el("button", { "data-role": key, "aria-keyshortcuts": key, onclick: decides ? deliberate(act) : act, ...properties }, label, hint);
}

function side(item, group, pane) {
  const camera = el("span");
  const caption = el(
    "figcaption",
    {},
    el("div", { class: "title" }, roleBadge(item), !item.online && el("span", { class: "badge" }, "Offline"), el("b", { class: "name" }, nameOf(item)), item.width > 0 && pane.readout),
    whereIs(item, group),
    el("div", { class: "name" }, facts(pixels(item), bytes(item.bytes), item.taken ? moment(item.taken) : item.width > 0 && "no date"), camera),
  );
  return { node: el("figure", {}, pane.node, caption), camera };
}

function verdict({ relation }, { corners, differences }) {
  if (relation === "identical" || relation === "similar") return "";
  if (!corners) return "The two could not be lined up, so no differences are marked.";
  if (differences.length) return `${count(differences.length, "place")} where they differ ${differences.length > 1 ? "are" : "is"} marked.`;
  return relation === "resaved" ? "No difference was found." : "Apart from tone and framing, no difference was found.";
}

export function showPair({ group, member }, actions, steps, position) {
  const [first] = group.members;
  const view = viewer([first, member]);
  const sides = [first, member].map((item, n) => side(item, group, view.panes[n]));
  const pair = el("div", { class: "pair" }, sides.map(({ node }) => node));
  const finding = el("span", { role: "status" }, "Comparing…");
  const [spareLabel, toggleSpare] = sparing(group, member, actions) || [];
  let front = 1;

  function draw(changes) {
    Object.assign(liked, changes);
    pair.classList.toggle("flipping", liked.flipping);
    pair.classList.toggle("unmarked", !liked.marks);
    sides.forEach(({ node }, n) => node.classList.toggle("behind", liked.flipping && n !== front));
    view.overlay(liked.flipping);
    buttons.beside.ariaPressed = !liked.flipping;
    buttons.flip.ariaPressed = liked.flipping;
    buttons.marks.ariaPressed = liked.marks;
  }

  const keys = {
    b: () => draw({ flipping: false }),
    f() {
      if (liked.flipping) front = 1 - front;
      draw({ flipping: true });
    },
    z: view.toggleZoom,
    "+": () => view.zoomBy(ZOOM_STEP),
    "=": () => view.zoomBy(ZOOM_STEP),
    "-": () => view.zoomBy(1 / ZOOM_STEP),
    m: () => draw({ marks: !liked.marks }),
    d: view.nextDifference,
    "Shift+ArrowLeft": () => view.pan(-PAN_STEP, 0),
    "Shift+ArrowRight": () => view.pan(PAN_STEP, 0),
    "Shift+ArrowUp": () => view.pan(0, -PAN_STEP),
    "Shift+ArrowDown": () => view.pan(0, PAN_STEP),
    k: canChoose() && (() => actions.choose(group, member, "keep")),
    n: canChoose() && (() => actions.choose(group, member, "not_copy")),
    x: toggleSpare,
    u: canChoose() && actions.undo,
    s: canMove() && member.removable && (() => actions.move([member])),
  };
  const buttons = {
    beside: keyed("B", "Both"),
    flip: keyed("F", "Flip"),
    marks: keyed("M", "Marks", { hidden: true }),
    difference: keyed("D", "Next difference", { hidden: true }),
  };
  const zoomLabel = el("span", {}, "Full zoom");
  const zoom = keyed("Z", zoomLabel, { title: "When zoomed, drag the picture, or hold Shift and press the arrows" });
  view.onzoom = (zoomed) => (zoomLabel.textContent = zoomed ? "Fit" : "Full zoom");
  const footer = el(
    "footer",
    {},
    el("p", {}, el("b", {}, `${memberLabel(member, group)}: `), standing(member, group), " ", finding),
    el(
      "div",
      { class: "row", hidden: !first.width },
      el("div", { class: "segments" }, buttons.beside, buttons.flip),
      zoom,
      el("div", { class: "steps" }, iconButton("minus", "Zoom out", keys["-"]), iconButton("plus", "Zoom in", keys["+"])),
      buttons.marks,
      buttons.difference,
    ),
    el(
      "div",
      { class: "row decisions" },
      keys.n && keyed("N", group.kind === "similar" ? "Not similar" : "Not a copy", {}, true),
      keys.k && keyed("K", "Keep this instead", {}, true),
      keys.x && keyed("X", spareLabel, {}, true),
      keys.s && keyed("S", [icon("folder"), "Set aside"], { class: "primary" }, true),
    ),
  );
  draw();
  showDialog({ kind: "compare", title: "Compare", badge: el("p", {}, position), keys, ...steps }, pair, footer);

  async function compare() {
    await pause(LINGER_MS);
    if (!pair.isConnected) return;
    if (!first.width || first.duration != null || first.pages != null) return (finding.textContent = "");
    const found = await ask("page/compare", { first: first.key, second: member.key });
    const differences = member.relation === "similar" ? [] : found.differences;
    view.align(found.corners, differences);
    sides.forEach(({ camera }, n) => (camera.textContent = ` · ${printable(found.cameras[n] ?? "no camera named")}`));
    buttons.marks.hidden = buttons.difference.hidden = !differences.length;
    finding.textContent = verdict(member, found);
  }
  compare().catch((error) => (finding.textContent = error.message));
}
