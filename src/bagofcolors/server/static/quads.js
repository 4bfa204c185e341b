// Points are [x, y], boxes [x, y, w, h], and quads four points clockwise from the top left; all in full-size pixels.

import { clamp } from "./dom.js";

const MARGIN = 0.08; // of a close-up's longer side, so that the match is seen in its surroundings

export const wholeOf = ({ width, height }) => [0, 0, width, height];

export const cornersOf = ([x, y, w, h]) => [[x, y], [x + w, y], [x + w, y + h], [x, y + h]];

export const middleOf = ([x, y, w, h]) => [x + w / 2, y + h / 2];

export const areaOf = (quad) =>
  Math.abs(quad.reduce((sum, [x, y], n) => sum + x * quad[(n + 1) % 4][1] - y * quad[(n + 1) % 4][0], 0)) / 2;

/** The box of whole pixels around the points, cut to the image. */
export function boundsOf(points, { width, height }, margin = 0) {
  const [[left, right], [top, bottom]] = [width, height].map((side, axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.floor(Math.min(...values) - margin), Math.ceil(Math.max(...values) + margin)].map((end) => clamp(end, 0, side));
  });
  return [left, top, right - left, bottom - top];
}

/** The box that shows a quad large; null if the quad already covers more than this share of the image. */
export function closeUp(image, quad, most) {
  const [, , w, h] = boundsOf(quad, image);
  return w * h > 0 && w * h < most * image.width * image.height ? boundsOf(quad, image, MARGIN * Math.max(w, h)) : null;
}

/** The homography that takes the box's corners to the quad's, and its inverse (Heckbert 1989, section 2.2.3). */
export function mapping([left, top, width, height], [[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [sumX, sumY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const scale = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (sumX * (y3 - y2) - (x3 - x2) * sumY) / scale;
  const h = ((x1 - x2) * sumY - sumX * (y1 - y2)) / scale;
  const [a, b, c] = [x1 - x0 + g * x1, x3 - x0 + h * x3, x0];
  const [d, e, f] = [y1 - y0 + g * y1, y3 - y0 + h * y3, y0];
  return {
    forth([x, y]) {
      const [u, v] = [(x - left) / width, (y - top) / height];
      const w = g * u + h * v + 1;
      return [(a * u + b * v + c) / w, (d * u + e * v + f) / w];
    },
    back([x, y]) {
      const w = (d * h - e * g) * x + (b * g - a * h) * y + a * e - b * d;
      const u = ((e - f * h) * x + (c * h - b) * y + b * f - c * e) / w;
      const v = ((f * g - d) * x + (a - c * g) * y + c * d - a * f) / w;
      return [left + u * width, top + v * height];
    },
  };
}
