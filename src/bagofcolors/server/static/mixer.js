// The panel in which colours are picked.

import { el, iconButton, segments } from "./dom.js";
import { balanced, MOST_COLORS, NAMED, paintOf } from "./mix.js";
import { shareBar } from "./shares.js";

/** Keeps the `mix` and `subject` of `terms` up to date, and calls `changed` after each change. */
export function mixer(terms, changed) {
  const chosen = el("div", { class: "chosen" });
  const swatches = Object.entries(NAMED).map(([name, background]) =>
    el("button", { value: name, title: name, "aria-label": name, style: { background }, onclick: () => (has(name) || !isFull()) && toggle(name) }),
  );
  const exact = el("input", { type: "color", value: "#c0392b", onchange: () => toggle(exact.value) });
  const scopes = segments({ all: "With backdrop", subject: "Subject only" }, terms.subject ? "subject" : "all", (scope) =>
    update({ subject: scope === "subject" }),
  );
  const has = (name) => terms.mix.some(({ color }) => color === name);
  const isFull = () => terms.mix.length >= MOST_COLORS;
  const fixedScope = el("p", {}, "Beside words, colours are those of the subject.");
  let parts;

  /** The swatches are one stop of the Tab key, and the arrows move among them. */
  function rove(stop) {
    for (const swatch of swatches) swatch.tabIndex = swatch === stop ? 0 : -1;
  }

  function onkeydown(event) {
    const across = swatches.filter(({ offsetTop }) => offsetTop === swatches[0].offsetTop).length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    swatches[swatches.indexOf(event.target) + step]?.focus();
  }

  function toggle(color) {
    const share = 100 / (terms.mix.length || 1);
    const mix = has(color) ? terms.mix.filter((entry) => entry.color !== color) : [...terms.mix, { color, hex: paintOf(color), share }];
    update({ mix: balanced(mix) });
  }

  function update(changes = {}) {
    Object.assign(terms, changes);
    if (changes.mix) build();
    changed();
    draw();
  }

  function row(entry) {
    const [name, share] = [el("span", { class: "name" }), el("span", { class: "share" })];
    const oninput = (event) => {
      entry.color = entry.hex = event.target.value;
      update();
    };
    const well = el("input", { type: "color", value: entry.hex, "aria-label": "Change this colour", oninput });
    const remove = iconButton("close", `Remove ${entry.color}`, () => {
      toggle(entry.color);
      (chosen.querySelector("button") ?? swatches[0]).focus();
    });
    const drawRow = () => ([name.textContent, share.textContent] = [entry.color, `${Math.round(entry.share)}%`]);
    return { node: el("div", { class: "entry" }, well, name, share, remove), draw: drawRow };
  }

  /** Only when colours come or go: a handle that is being dragged must stay in the page. */
  function build() {
    parts = [shareBar(terms.mix, update), ...terms.mix.map(row)];
    chosen.replaceChildren(...parts.map(({ node }) => node));
  }

  function draw() {
    exact.disabled = isFull();
    scopes.hidden = Boolean(terms.text);
    fixedScope.hidden = !terms.text;
    for (const part of parts) part.draw();
    for (const swatch of swatches) {
      Object.assign(swatch, { ariaPressed: has(swatch.value), ariaDisabled: isFull() && !has(swatch.value) });
    }
  }

  build();
  draw();
  rove(swatches[0]);
  return el(
    "section",
    { class: "of-colors", tabindex: -1 },
    el("div", { class: "prompt" }, el("h2", {}, "Pick up to five colours"), el("p", {}, "Then drag the bar to set their shares.")),
    el("div", { class: "swatches", role: "toolbar", "aria-label": "Colours", onkeydown, onfocusin: ({ target }) => rove(target) }, swatches),
    el("label", { class: "entry" }, exact, el("span", {}, "Add an exact shade")),
    chosen,
    scopes,
    fixedScope,
  );
}
