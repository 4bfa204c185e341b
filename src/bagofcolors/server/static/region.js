// Choosing a box on the query, by pointer or by keys. The box that shows is always the one that is searched.

import { clamp, el } from "./dom.js";
import { placed } from "./picture.js";

const LEAST_DRAG = 10; // screen pixels; less is a click
const KEY_STEP = 0.04; // of the picture's side
const SETTLE_MS = 250; // after the last key
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = "Arrows move the box, Shift and arrows size it, Delete removes it.";
const CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]];

const whole = (box) => box.map((value, n) => Math.max(Math.round(value), n < 2 ? 0 : 1));
const spanning = ([x, y], [toX, toY]) => [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];

/** Dragging a corner sizes the box, dragging its middle moves it, and dragging anywhere else draws a new one. */
export function regionPicker(stage, image, initial, { drawn, moved }) {
  const { width, height } = image;
  const corners = CORNERS.map(([x, y]) => el("span", { class: "corner", style: { left: `${100 * x}%`, top: `${100 * y}%` } }));
  const grip = el("span", { class: "grip", title: "Move the box" });
  const marker = el("span", { class: "region", tabindex: 0, role: "application", "aria-label": KEYS }, grip, corners);
  const shade = el("span", { class: "shade" });
  let searched = initial;
  let box, drag, timer;

  function draw(next) {
    box = next;
    for (const node of [marker, shade]) {
      node.hidden = !box;
      if (box) Object.assign(node.style, placed(image, box));
    }
  }

  function search(next) {
    clearTimeout(timer);
    draw((searched = next && whole(next)));
    moved(searched);
  }

  const shifted = ([x, y, w, h], dx, dy) => [clamp(x + dx, 0, width - w), clamp(y + dy, 0, height - h), w, h];

  function pointOf({ clientX, clientY }) {
    const { left, top, width: across, height: down } = stage.getBoundingClientRect();
    return [clamp((clientX - left) / across, 0, 1) * width, clamp((clientY - top) / down, 0, 1) * height];
  }

  /** What a drag that begins here makes of the pointer's position. */
  function dragFrom(event) {
    const [from, held, corner] = [pointOf(event), box, CORNERS[corners.indexOf(event.target)]];
    if (event.target === grip) return ([x, y]) => shifted(held, x - from[0], y - from[1]);
    const anchor = corner ? [held[0] + (1 - corner[0]) * held[2], held[1] + (1 - corner[1]) * held[3]] : from;
    return (point) => spanning(anchor, point);
  }

  stage.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    stage.setPointerCapture(event.pointerId);
    drag = dragFrom(event);
  });
  stage.addEventListener("pointermove", (event) => drag && draw(drag(pointOf(event))));
  for (const end of ["pointerup", "pointercancel"]) {
    stage.addEventListener(end, () => {
      const made = drag && box !== searched && Math.min(marker.offsetWidth, marker.offsetHeight) >= LEAST_DRAG && box;
      drag = null;
      draw(searched); // as Back should find it
      if (made && end === "pointerup") drawn(whole(made));
    });
  }

  marker.addEventListener("keydown", (event) => {
    if (event.key === "Enter") return search(box);
    if (event.key === "Delete" || event.key === "Backspace") {
      stage.parentNode.querySelector("button").focus();
      return search(null);
    }
    if (!ARROWS[event.key] || event.altKey) return;
    event.preventDefault();
    const [stepX, stepY] = [KEY_STEP * width, KEY_STEP * height];
    const [dx, dy] = [ARROWS[event.key][0] * stepX, ARROWS[event.key][1] * stepY];
    const [x, y, w, h] = box;
    draw(event.shiftKey ? [x, y, clamp(w + dx, stepX, width - x), clamp(h + dy, stepY, height - y)] : shifted(box, dx, dy));
    clearTimeout(timer);
    timer = setTimeout(() => search(box), SETTLE_MS);
  });
  marker.addEventListener("blur", () => !drag && box !== searched && search(box));

  stage.classList.add("croppable");
  stage.querySelector(".picture").append(shade);
  stage.append(marker);
  draw(initial);
  return {
    hint: el("p", { class: "keys", "aria-hidden": "true" }, KEYS),
    /** Offer a box to adjust. */
    begin() {
      if (!box) search([width / 4, height / 4, width / 2, height / 2]);
      marker.focus();
    },
  };
}
