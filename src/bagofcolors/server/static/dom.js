// Building elements. Strings always become text, never markup: a file's name may hold anything.

function fill(node, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const el = (tag, properties = {}, ...children) => fill(document.createElement(tag), properties, children);

export const svg = (tag, properties = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

const ICONS = {
  alert: "M12 3 2 20h20zM12 10v4M12 17v.01",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  crop: "M7 2v15h15M2 7h15v15",
  filter: "M4 6h16M7 12h10M10 18h4",
  flip: "M4 8h15l-4-4M20 16H5l4 4",
  folder: "M3 6h6l2 2h10v11H3zM9 13.5h6M13 11l2.5 2.5L13 16",
  image: "M3 5h18v14H3zM3 16l5-5 4 4 3-3 6 6M15.5 9v.01",
  left: "m15 5-7 7 7 7",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  minus: "M5 12h14",
  open: "M14 4h6v6M10 20H4v-6M20 4l-6 6M4 20l6-6",
  out: "M10 4H5v16h5M10 12h11M17 8l4 4-4 4",
  palette: "M12 3c3 4 6.5 7.5 6.5 11.5a6.5 6.5 0 0 1-13 0C5.5 10.5 9 7 12 3z",
  play: "M7 4v16l13-8z",
  plus: "M5 12h14M12 5v14",
  right: "m9 5 7 7-7 7",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM21 21l-5-5",
  undo: "M9 5 4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  theme: "M20 14A8.5 8.5 0 1 1 10 4a6.5 6.5 0 0 0 10 10z",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick) =>
  el("button", { type: "button", class: "plain", "data-role": name, "aria-label": label, title: label, onclick }, icon(name));

/** Something chosen, with a button that takes it away. */
export const chip = (content, label, remove) => el("span", { class: "chip" }, content, iconButton("close", label, remove));

/** Two or more choices, of which one is pressed. `choose` gets its value. */
export function segments(labels, pressed, choose) {
  const buttons = Object.entries(labels).map(([value, label]) => {
    function onclick() {
      for (const button of buttons) button.ariaPressed = button.value === value;
      choose(value);
    }
    return el("button", { value, "data-role": value, "aria-pressed": String(value === pressed), onclick }, label);
  });
  return el("div", { class: "segments" }, buttons);
}

/** Call this before rebuilding controls. What it returns gives the focus to the new one with the same `data-role`. */
export function focusKeeper() {
  const { role } = document.activeElement.dataset;
  return (within) => {
    const twin = role && within.querySelector(`[data-role="${CSS.escape(role)}"]`);
    if (twin) twin.focus({ preventScroll: true });
    return Boolean(twin) && twin === document.activeElement;
  };
}

/** For a button that appears where another was just pressed, and that the rest of a double click must not press. */
export const deliberate = (act) => (event) => event.detail > 1 || act();

/** Whether the key is the browser's, or is being typed into a field. */
export const isSpokenFor = ({ altKey, ctrlKey, metaKey, target }) => altKey || ctrlKey || metaKey || target.matches("input, select, video");

/** What stands in for results: nothing found, a failure, or a question. */
export const notice = (symbol, title, text, ...extras) =>
  el("div", { class: "notice" }, icon(symbol), el("h2", {}, title), el("p", {}, text), extras);

export const caution = (...content) => el("div", { class: "caution" }, icon("alert"), el("div", {}, ...content));

export function failure(error, retry) {
  const again = retry && el("button", { onclick: retry }, "Try again");
  return el("div", { role: "alert" }, notice("alert", "That did not work", error.message, again));
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** Copies the text, or else selects `shown`, the element that holds it. */
export function copyButton(text, shown, label, properties) {
  const said = el("span", { "aria-live": "polite" }, label);
  async function onclick() {
    try {
      await navigator.clipboard.writeText(text);
      said.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(shown); // over plain HTTP, only localhost gets the clipboard
      const fill = (event) => (event.preventDefault(), event.clipboardData.setData("text/plain", text));
      document.addEventListener("copy", fill, { once: true });
      said.textContent = document.execCommand("copy") ? "Copied" : "Selected";
      document.removeEventListener("copy", fill);
    }
  }
  return el("button", { onclick, ...properties }, icon("copy"), said);
}
