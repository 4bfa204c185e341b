// Names and numbers as people read them.

export const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const pixels = ({ width, height }) => `${width} × ${height}`;

export function bytes(size) {
  const power = [3, 2].find((one) => size >= 1024 ** one) ?? 1;
  return `${(size / 1024 ** power).toFixed(1)} ${" KMG"[power]}iB`;
}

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

export function nameOf({ path, id }) {
  if (path === null) return printable(String(id));
  return printable(path.split(path.startsWith("/") ? "/" : "\\").pop());
}
