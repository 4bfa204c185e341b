// Choosing a box on the query, by pointer or by keys. Boxes are [x, y, w, h] in the full-size image's pixels.

import { clamp, el } from "./dom.js";

const LEAST_DRAG = 10; // screen pixels; less is a click
const KEY_STEP = 0.04; // of the picture's side
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = "Arrows move the box, Shift and arrows size it, Enter searches.";

export const cornersOf = ([x, y, w, h]) => [[x, y], [x + w, y], [x + w, y + h], [x, y + h]];

export function regionPicker(frame, { width, height }, initial, chosen) {
  const marker = el("span", { class: "region", tabindex: 0, role: "application", "aria-label": KEYS });
  let box, drag;

  function draw(next) {
    box = next;
    marker.hidden = !box;
    ["left", "top", "width", "height"].forEach((side, n) => {
      if (box) marker.style[side] = `${(100 * box[n]) / (n % 2 ? height : width)}%`;
    });
  }

  const commit = () => chosen(box.map((value, n) => Math.max(Math.round(value), n < 2 ? 0 : 1)));
  const moved = ([x, y, w, h], dx, dy) => [clamp(x + dx, 0, width - w), clamp(y + dy, 0, height - h), w, h];

  function pointOf({ clientX, clientY }) {
    const { left, top, width: across, height: down } = frame.getBoundingClientRect();
    return [clamp((clientX - left) / across, 0, 1) * width, clamp((clientY - top) / down, 0, 1) * height];
  }

  frame.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    frame.setPointerCapture(event.pointerId);
    drag = { from: pointOf(event), held: event.target === marker && box };
  });
  frame.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const [x, y] = drag.from;
    const [toX, toY] = pointOf(event);
    const [dx, dy] = [toX - x, toY - y];
    draw(drag.held ? moved(drag.held, dx, dy) : [Math.min(x, toX), Math.min(y, toY), Math.abs(dx), Math.abs(dy)]);
  });
  const settle = (event) => {
    const drawn = drag && box !== initial && Math.min(marker.offsetWidth, marker.offsetHeight) >= LEAST_DRAG;
    drag = null;
    if (drawn && event.type === "pointerup") commit();
    draw(initial); // as Back should find it
  };
  frame.addEventListener("pointerup", settle);
  frame.addEventListener("pointercancel", settle);

  marker.addEventListener("keydown", (event) => {
    if (event.key === "Enter") commit();
    if (event.key === "Enter" || event.key === "Escape") return draw(initial);
    if (!ARROWS[event.key] || event.altKey) return;
    event.preventDefault();
    const [stepX, stepY] = [KEY_STEP * width, KEY_STEP * height];
    const [dx, dy] = [ARROWS[event.key][0] * stepX, ARROWS[event.key][1] * stepY];
    const [x, y, w, h] = box;
    draw(event.shiftKey ? [x, y, clamp(w + dx, stepX, width - x), clamp(h + dy, stepY, height - y)] : moved(box, dx, dy));
  });

  frame.classList.add("croppable");
  frame.append(marker, el("span", { class: "keys", "aria-hidden": "true" }, KEYS));
  draw(initial);
  return {
    /** Offer a box to adjust. A click has no drag to go on, so it searches the middle at once. */
    begin(event) {
      draw(initial ?? [width / 4, height / 4, width / 2, height / 2]);
      if (event.detail && !initial) {
        commit();
        draw(initial);
      } else marker.focus();
    },
  };
}
