// Names and numbers as people read them.

export const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const pixels = ({ width, height }) => `${width} × ${height}`;

export const bytes = (size) =>
  size < 2 ** 20 ? `${(size / 1024).toFixed(1)} KiB` : `${(size / 2 ** 20).toFixed(1)} MiB`;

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
