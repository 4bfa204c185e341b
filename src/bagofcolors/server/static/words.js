// Names and numbers as people read them.

export const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const pixels = ({ width, height }) => width > 0 && `${width} × ${height}`;

export function bytes(size) {
  const power = [3, 2].find((one) => size >= 1024 ** one) ?? 1;
  return `${(size / 1024 ** power).toFixed(1)} ${" KMG"[power]}iB`;
}

export const sizeOf = (files) => bytes(files.reduce((sum, file) => sum + file.bytes, 0));

/** On the camera's clock, which has no zone: read and written as UTC, so that none is applied. */
export const moment = (taken) =>
  new Date(`${taken}Z`).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium", timeZone: "UTC" });

export const listed = (words) => new Intl.ListFormat("en-GB").format(words.filter(Boolean));

export const facts = (...parts) => parts.filter(Boolean).join(" · ");

/** With control codes, direction overrides and bytes that are not UTF-8 written as escapes. */
export const printable = (text) =>
  text.replace(/[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu, (letter) => {
    const code = letter.charCodeAt(0);
    const isByte = code < 0x100 || (code >= 0xdc80 && code <= 0xdcff);
    return isByte ? `\\x${(code & 0xff).toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });

export const separatorOf = (path) => (path.startsWith("/") ? "/" : "\\");

/** A path's folders and name. The first is empty if the path begins with a separator. */
export const partsOf = (path) => path.split(separatorOf(path));

export const folderOf = (path) => path.slice(0, Math.max(path.lastIndexOf(separatorOf(path)), 1));

export const nameOf = ({ path, id }) => printable(path === null ? String(id) : partsOf(path).at(-1));

/** A time within a video, as players show it. */
export function clock(seconds) {
  const text = new Date(1000 * seconds).toISOString().slice(11, 19);
  return text.replace(/^00:0?|^0/, "");
}

/** Where a hit lies in its video or document; for the file as a whole, its length. */
export function placeOf({ time, page, duration, pages }) {
  if (time != null) return `at ${clock(time)}`;
  if (page != null) return `page ${page}`;
  return duration != null ? clock(duration) : pages != null && count(pages, "page");
}
