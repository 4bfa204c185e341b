// The bar whose dividers set the colours' shares.

import { clamp, el } from "./dom.js";
import { LEAST_SHARE } from "./mix.js";

const STEPS = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5 };

/** Changes the shares of `mix` in place, then calls `changed`; `draw` shows the mix as it is. */
export function shareBar(mix, changed) {
  const bands = mix.map(() => el("span"));
  const dividers = mix.slice(1).map((_, n) => divider(n));
  const node = el("div", { class: "shares" }, el("div", { class: "bands" }, bands), dividers);
  const before = (n) => mix.slice(0, n).reduce((sum, { share }) => sum + share, 0);

  function give(n, share) {
    const both = mix[n].share + mix[n + 1].share;
    const next = clamp(Math.round(share), LEAST_SHARE, both - LEAST_SHARE);
    if (next === mix[n].share || both < 2 * LEAST_SHARE) return;
    [mix[n].share, mix[n + 1].share] = [next, Number((both - next).toPrecision(4))];
    changed();
  }

  function divider(n) {
    return el("span", {
      role: "slider",
      tabindex: 0,
      onpointerdown: (event) => event.target.setPointerCapture(event.pointerId),
      onpointermove(event) {
        if (!event.target.hasPointerCapture(event.pointerId)) return;
        const { left, width } = node.getBoundingClientRect();
        give(n, (100 * (event.clientX - left)) / width - before(n));
      },
      onkeydown(event) {
        if (!STEPS[event.key] || event.altKey) return;
        event.preventDefault();
        give(n, mix[n].share + STEPS[event.key]);
      },
    });
  }

  function draw() {
    bands.forEach(({ style }, n) => Object.assign(style, { backgroundColor: mix[n].hex, width: `${mix[n].share}%` }));
    dividers.forEach((handle, n) => {
      handle.style.left = `${before(n + 1)}%`;
      Object.assign(handle, { ariaLabel: `Share of ${mix[n].color}`, ariaValueNow: mix[n].share });
    });
  }

  return { node, draw };
}
