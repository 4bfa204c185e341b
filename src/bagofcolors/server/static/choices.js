// What the review can change. One change runs at a time, says what it did, and can be undone.

import { deliberate, el, icon } from "./dom.js";
import { handleOf } from "./route.js";
import { change, hasToken, server } from "./session.js";
import { dismissToast, toast } from "./toast.js";
import { bytes, count, nameOf, printable } from "./words.js";

const named = ({ key, path, id }) => ({ key, path, id });
const sizeOf = (files) => bytes(files.reduce((sum, file) => sum + file.bytes, 0));

function outcome(verb, { moves, skipped }) {
  const done = moves.length ? `${verb} ${count(moves.length, "file")} (${sizeOf(moves)}).` : "No file was moved.";
  if (!skipped.length) return done;
  const [first] = skipped;
  const others = skipped.length > 1 ? ` and ${count(skipped.length - 1, "other")}` : "";
  return `${done} Left in place: ${nameOf(first)}${others}. ${printable(first.reason)}`;
}

/** The choice is about contents, so it holds for identical files alike. */
function parting({ members }, member) {
  const alike = members.filter(({ key }) => key === member.key).length;
  if (alike === members.length) return `These ${alike} identical files are no longer a group, and all stay.`;
  return `${nameOf(member)}${alike > 1 ? " and the files identical to it are" : " is"} out of that group.`;
}

/** A button that asks once more before it acts. */
function careful(label, question, act, properties) {
  function restore() {
    asking.replaceWith(button);
    button.focus();
  }
  function onclick() {
    button.replaceWith(asking);
    cancel.focus();
  }
  const button = el("button", { onclick, ...properties }, label);
  const cancel = el("button", { onclick: restore }, "Cancel");
  const yes = el("button", { class: "primary", onclick: deliberate(() => (restore(), act())) }, "Yes");
  const onkeydown = ({ key }) => key === "Escape" && restore();
  const asking = el("span", { class: "asking", role: "group", "aria-label": question, onkeydown }, question, yes, cancel);
  return button;
}

/** `reload(toOpen)` fetches and shows the groups as they now are. */
export function choices(similar, node, reload) {
  const canChoose = () => server.review && hasToken();
  const canMove = () => canChoose() && server.set_aside !== null && !similar;

  /** `work` resolves to a sentence, and to what undoes it. */
  async function perform(work, toOpen) {
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    toast("Working…");
    let [said, undo] = [""];
    try {
      [said, undo] = await work();
      dispatchEvent(new Event("changed"));
      await reload(toOpen);
    } catch (error) {
      if (error.status === 401) return dismissToast();
      said = said ? `${said} The groups shown may be out of date. ${error.message}` : error.message;
    } finally {
      node.ariaBusy = null;
    }
    toast(said, undo && (() => perform(undo)));
  }

  const review = ({ members }, choice) => change("api/review", { members: members.map(named), ...choice });

  function keep(group, member) {
    const [former] = group.members;
    async function undo() {
      await review(group, { keep: named(member), forget: true });
      // The former may have led by an earlier choice, which this one replaced.
      const now = (await reload(member)).find(({ members }) => members.some((other) => handleOf(other) === handleOf(former)));
      if (now && handleOf(now.members[0]) !== handleOf(former)) await review(group, { keep: named(former) });
      return [`${nameOf(former)} is the one to keep again.`];
    }
    return perform(() => review(group, { keep: named(member) }).then(() => [`${nameOf(member)} is now the one to keep.`, undo]), former);
  }

  function part(group, member) {
    const choice = { not_copy: named(member) };
    const undo = () => review(group, { ...choice, forget: true }).then(() => [`${nameOf(member)} may be grouped again.`]);
    return perform(() => review(group, choice).then(() => [parting(group, member), undo]));
  }

  const bringBack = async (only) => [outcome("Brought back", await change("api/clean/undo", { only }))];

  function move(members) {
    return perform(async () => {
      const cleanup = await change("api/clean", { only: members.map(({ path }) => path) });
      const moved = cleanup.moves.map(({ path }) => path);
      return [outcome("Set aside", cleanup), moved.length > 0 && (() => bringBack(moved))];
    });
  }

  function moveAll(spare) {
    const question = `Move ${count(spare.length, "file")} (${sizeOf(spare)})?`;
    return canMove() && spare.length > 0 && careful([icon("folder"), "Set all spare files aside"], question, () => move(spare), { class: "primary" });
  }

  function menu() {
    const forget = () => perform(() => change("api/review", { forget: true }).then(() => ["All your choices are forgotten."]));
    const items = [
      canMove() && careful("Bring all files back", "Bring back all that was set aside?", () => perform(() => bringBack(null))),
      careful("Forget my choices", "Forget all choices in this index?", forget),
    ];
    return canChoose() && el("details", { class: "menu" }, el("summary", { class: "button", "data-role": "menu" }, "Undo…"), el("div", {}, items));
  }

  return { canChoose, canMove, keep, part, move, moveAll, menu };
}
