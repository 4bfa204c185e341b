// The files that are set aside and the choices that stand. Each can be taken back.

import { ask } from "./api.js";
import { canChoose, canMove, choices } from "./choices.js";
import { deliberate, el, failure, focusKeeper, notice } from "./dom.js";
import { powers, undoButton, viewLinks } from "./finding.js";
import { sourceOf } from "./paths.js";
import { folded, within } from "./plan.js";
import { closeDetail } from "./route.js";
import { refreshServer, server } from "./session.js";
import { count, printable, sizeOf } from "./words.js";

const CHOICES = { keep: "Chosen to keep", spare: "Marked as spare", not_copy: "Taken out of a group" };
const OPEN_UP_TO = 20; // lines; a longer list begins folded

/** A button that asks once more before it acts. */
function careful(label, question, act) {
  function restore() {
    asking.replaceWith(button);
    button.focus();
  }
  function onclick() {
    button.replaceWith(asking);
    cancel.focus();
  }
  const button = el("button", { onclick }, label);
  const cancel = el("button", { onclick: restore }, "Cancel");
  const yes = el("button", { class: "primary", onclick: deliberate(() => (restore(), act())) }, "Yes");
  const onkeydown = ({ key }) => key === "Escape" && restore();
  const asking = el("span", { class: "asking", role: "group", "aria-label": question, onkeydown }, question, yes, cancel);
  return button;
}

export function historyView() {
  const node = el("section", { class: "review history" });
  const actions = choices(node, reload);
  let seen; // the index's revision

  function part(title, items, text, verb, act, ...tools) {
    const line = (item) => [el("span", {}, text(item)), act && el("button", { class: "quiet", "aria-label": `${verb} ${text(item)}`, onclick: deliberate(() => act(item)) }, verb)];
    const list = Object.assign(folded("Which files", items, line), { open: items.length <= OPEN_UP_TO });
    return el("section", { class: "loss" }, el("h3", {}, title), list, tools);
  }

  function setAside(moves) {
    const folders = [...Map.groupBy(moves, sourceOf)].map(([folder, own]) => {
      const whole = canMove() && own.length > 1 && own.length < moves.length && el("button", { onclick: deliberate(() => actions.restore(own)) }, "Bring these back");
      return part(`${count(own.length, "file")} from ${printable(folder)}`, own, ({ path }) => within(folder, path), "Bring back", canMove() && ((move) => actions.restore([move])), whole);
    });
    const all = canMove() && careful("Bring all files back", `Bring back ${count(moves.length, "file")}?`, () => actions.restore(moves));
    return [el("div", { class: "heading" }, el("h2", {}, `${count(moves.length, "file")} set aside`), el("p", {}, sizeOf(moves)), all), ...folders];
  }

  function chosen(decisions) {
    const kinds = [...Map.groupBy(decisions, ({ choice }) => choice)].map(([choice, own]) =>
      part(CHOICES[choice], own, ({ path, id }) => printable(path ?? `id ${id}`), "Take back", canChoose() && actions.takeBack),
    );
    const all = canChoose() && careful("Forget all choices", "Forget every choice in this index?", actions.forgetAll);
    return [el("div", { class: "heading" }, el("h2", {}, count(decisions.length, "choice")), el("p"), all), ...kinds];
  }

  async function reload() {
    await refreshServer();
    seen = server.revision;
    const [{ choices: decisions }, { moves }] = await Promise.all([ask("api/choices"), server.set_aside ? ask("api/clean") : { moves: [] }]);
    const [refocus, hadFocus] = [focusKeeper(), node.contains(document.activeElement)];
    node.replaceChildren(
      el("div", { class: "heading" }, el("h1", {}, "History"), el("p"), el("div", { class: "row" }, viewLinks("history"), undoButton(actions))),
      powers(),
      ...(moves.length ? setAside(moves) : []),
      ...(decisions.length ? chosen(decisions) : []),
      moves.length || decisions.length ? "" : notice("undo", "Nothing yet", "Your choices, and the files that you set aside, will be listed here."),
    );
    if (hadFocus && !refocus(node)) node.focus({ preventScroll: true });
  }

  const load = () => reload().catch((error) => node.replaceChildren(failure(error, load)));
  const refresh = () => seen !== undefined && seen !== server.revision && !node.ariaBusy && load();
  return { tab: "duplicates", title: "History", node, refresh, open: closeDetail, ready: load() };
}
