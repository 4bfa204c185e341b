// Two pictures that are zoomed and moved as one. What is in sight of a zoomed picture is cut from its file.

import { cropOf, thumbnailOf } from "./api.js";
import { clamp, el, svg } from "./dom.js";
import { picture, sharpen, sized } from "./picture.js";
import { areaOf, boundsOf, cornersOf, mapping, middleOf, wholeOf } from "./quads.js";
import { percent } from "./words.js";

const MOST_ZOOM = 8; // screen pixels to one of the finer picture's
const MOST_AREA = 8_000_000; // that the server sends
const SETTLE_MS = 200; // each cut decodes the file, so none is asked for while the picture moves
const MARK_MARGIN = 0.004; // of the picture's longer side, so that a mark does not cover what it marks

function pane(item) {
  const frame = picture(item, [thumbnailOf(item), thumbnailOf(item, true)]);
  const marks = svg("svg", { class: "marks", viewBox: `0 0 ${item.width} ${item.height}`, preserveAspectRatio: "none" });
  const node = el("div", { class: "stage movable" }, frame);
  const readout = el("span", { class: "zoom" });
  const fit = () => Math.min(node.clientWidth / item.width, node.clientHeight / item.height);
  let timer, wanted, fetching;
  frame.querySelector(".sheet").append(marks);

  async function fetchSharp() {
    if (fetching) return;
    fetching = true;
    while (wanted && node.isConnected) {
      const box = wanted;
      const area = Math.min(Math.ceil(node.clientWidth * node.clientHeight * devicePixelRatio ** 2 * 1.1), MOST_AREA);
      wanted = null;
      readout.classList.toggle("coarse", !(await sharpen(frame, item, box, cropOf(item, box, area))));
    }
    fetching = false;
  }

  /** With `scale` screen pixels to one of the picture's, and `centre` in the middle; or with neither, whole. `turn` is a 2×2 matrix. */
  function show(scale, centre, turn, isZoomed = Boolean(scale)) {
    const [x, y] = centre ?? middleOf(wholeOf(item));
    const size = scale ?? fit();
    const [across, down] = [node.clientWidth / 2, node.clientHeight / 2];
    const sides = { left: across - x * size, top: down - y * size, width: item.width * size, height: item.height * size };
    for (const [side, value] of Object.entries(sides)) frame.style[side] = `${Math.round(value)}px`;
    Object.assign(frame.style, { transform: turn ? `matrix(${turn},0,0)` : "", transformOrigin: `${x * size}px ${y * size}px` });
    node.classList.toggle("zoomed", isZoomed);
    frame.classList.toggle("magnified", size >= 2);
    readout.textContent = percent(size);
    clearTimeout(timer);
    const [w, h] = [across, down].map((reach) => (turn && Math.abs(turn[1]) > 0.01 ? Math.hypot(across, down) : reach) / size);
    const box = boundsOf([[x - w, y - h], [x + w, y + h]], item);
    wanted = null;
    if (isZoomed && box[2] && box[3]) timer = setTimeout(() => fetchSharp((wanted = box)), SETTLE_MS);
  }

  function mark(quads) {
    marks.replaceChildren(...["under", "over"].flatMap((layer) => quads.map((quad) => svg("polygon", { class: layer, points: quad.join(" ") }))));
  }

  return { node, readout, fit, show, mark };
}

/** `zoom` and `centre` are in the first picture's pixels; the second follows through its corners in the first. */
export function viewer(members) {
  const items = members.map(sized);
  const [first, second] = items;
  const panes = items.map(pane);
  const view = { panes, align, overlay, toggleZoom, zoomBy, pan, nextDifference, onzoom() {} };
  let zoom = null;
  let isOverlaid = false;
  let centre, across, ratio, differences, visited;

  /** The centre along one axis, moved so that no more room is left empty than must be. */
  function inSight(axis, reach) {
    const ends = [...cornersOf(wholeOf(first)), ...cornersOf(wholeOf(second)).map(across.forth)].map((point) => point[axis]);
    const [least, most] = [Math.min(...ends) + reach, Math.max(...ends) - reach];
    return least < most ? clamp(centre[axis], least, most) : (least + most) / 2;
  }

  function draw() {
    if (zoom) centre = [panes[0].node.clientWidth, panes[0].node.clientHeight].map((side, axis) => inSight(axis, side / zoom / 2));
    const [scale, middle] = zoom ? [zoom, centre] : isOverlaid ? bothInSight() : [];
    panes[0].show(scale, middle, null, Boolean(zoom));
    panes[1].show(scale && scale / ratio, middle && across.back(middle), isOverlaid && turnAt(middle), Boolean(zoom));
    view.onzoom(zoom !== null);
  }

  /** The scale and the centre at which all of both pictures shows, with the second in its place. */
  function bothInSight() {
    const points = [...cornersOf(wholeOf(first)), ...cornersOf(wholeOf(second)).map(across.forth)];
    const [[left, right], [top, bottom]] = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...points.map((point) => point[axis]))));
    const { clientWidth, clientHeight } = panes[0].node;
    return [Math.min(clientWidth / (right - left), clientHeight / (bottom - top)), [(left + right) / 2, (top + bottom) / 2]];
  }

  /** How the second must be turned, mirrored or stretched to lie on the first around this point of the first. */
  function turnAt(point) {
    const [x, y] = across.back(point);
    return [[x + 1, y], [x, y + 1]].flatMap((step) => across.forth(step).map((end, axis) => (end - point[axis]) * ratio));
  }

  /** Lay the second where it lies in the first, so that flipping between them moves nothing that they share. */
  function overlay(wanted) {
    isOverlaid = wanted;
    draw();
  }

  function align(corners, boxes = []) {
    // Pictures that do not line up are laid over each other by their middles, at the same size.
    const scale = Math.sqrt((first.width * first.height) / (second.width * second.height));
    const [w, h] = [second.width * scale, second.height * scale];
    const quad = corners ?? cornersOf([(first.width - w) / 2, (first.height - h) / 2, w, h]);
    across = mapping(wholeOf(second), quad);
    ratio = Math.sqrt((second.width * second.height) / areaOf(quad));
    if (!zoom) centre = middleOf(boundsOf(quad, first));
    [differences, visited] = [boxes, -1];
    const margin = MARK_MARGIN * Math.max(first.width, first.height);
    const quads = boxes.map((box) => cornersOf(boundsOf(cornersOf(box), first, margin)));
    panes[0].mark(quads);
    panes[1].mark(quads.map((one) => one.map(across.back)));
    draw();
  }

  /** The zoom at which the finer picture has one pixel to each of the screen's. */
  const full = () => Math.max(ratio, 1);

  function setZoom(next) {
    zoom = next > panes[0].fit() * 1.01 ? Math.min(next, Math.max(MOST_ZOOM * full(), 2 * panes[0].fit())) : null;
    draw();
  }

  function toggleZoom() {
    setZoom(zoom ? 0 : full() > 1.2 * panes[0].fit() ? full() : 2 * panes[0].fit());
  }

  function zoomBy(factor) {
    setZoom((zoom ?? panes[0].fit()) * factor);
  }

  /** By screen pixels, as the nth pane sees them: the second picture may be turned or mirrored. */
  function shift(n, dx, dy) {
    if (isOverlaid) n = 0;
    const whole = isOverlaid ? bothInSight() : [panes[n].fit(), middleOf(wholeOf(items[n]))];
    const [scale, [x, y]] = !zoom ? whole : n ? [zoom / ratio, across.back(centre)] : [zoom, centre];
    const moved = [x + dx / scale, y + dy / scale];
    centre = n ? across.forth(moved) : moved;
  }

  function pan(x, y) {
    if (zoom) shift(0, x * panes[0].node.clientWidth, y * panes[0].node.clientHeight);
    draw();
  }

  function nextDifference() {
    if (!differences.length) return;
    const box = differences[(visited = (visited + 1) % differences.length)];
    const { clientWidth, clientHeight } = panes[0].node;
    centre = middleOf(box);
    setZoom(Math.min((0.6 * clientWidth) / box[2], (0.6 * clientHeight) / box[3], 2 * Math.max(full(), panes[0].fit())));
  }

  panes.forEach(({ node }, n) => {
    let last;
    function offMiddle({ clientX, clientY }) {
      const { left, top, width, height } = node.getBoundingClientRect();
      return [clientX - left - width / 2, clientY - top - height / 2];
    }
    /** So that what is under the pointer stays there. */
    function zoomAt(event, change) {
      const [dx, dy] = offMiddle(event);
      shift(n, dx, dy);
      change();
      if (zoom) shift(n, -dx, -dy);
      draw();
    }
    node.addEventListener("pointerdown", (event) => {
      node.setPointerCapture(event.pointerId);
      last = offMiddle(event);
    });
    node.addEventListener("pointermove", (event) => {
      if (!zoom || !event.isPrimary || !node.hasPointerCapture(event.pointerId)) return;
      const now = offMiddle(event);
      shift(n, last[0] - now[0], last[1] - now[1]);
      last = now;
      draw();
    });
    node.addEventListener("dblclick", (event) => zoomAt(event, toggleZoom));
    node.addEventListener("wheel", (event) => {
      const dialog = node.closest("dialog");
      if (!zoom && !event.ctrlKey && dialog.scrollHeight > dialog.clientHeight) return; // the buttons lie below
      event.preventDefault();
      zoomAt(event, () => zoomBy(2 ** (-clamp(event.deltaY, -120, 120) / 300)));
    });
  });
  new ResizeObserver(draw).observe(panes[0].node);
  align(null);
  return view;
}
