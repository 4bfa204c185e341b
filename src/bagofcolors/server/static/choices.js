// What the review can change. Changes run one after another, say what they did, and can be undone in turn.

import { holdKeys } from "./dialog.js";
import { isSpokenFor } from "./dom.js";
import { memberLabel } from "./paths.js";
import { change, hasPass, server } from "./session.js";
import { dismissToast, toast } from "./toast.js";
import { count, nameOf, printable, sizeOf } from "./words.js";

const undos = []; // for each change made in this tab, what takes it back, and the member that it was about
let latest = Promise.resolve();

const named = ({ key, path, id }) => ({ key, path, id });

export const canChoose = () => server.review && hasPass();

export const canMove = () => canChoose() && server.set_aside !== null;

export const canUndo = () => canChoose() && undos.length > 0;

addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() !== "u" || event.repeat || isSpokenFor(event) || document.querySelector("dialog[open]")) return;
  document.querySelector('.review [data-role="undo"]')?.click();
});

function outcome(verb, { moves, skipped }, place = "") {
  const done = moves.length ? `${verb} ${count(moves.length, "file")} (${sizeOf(moves)})${place}.` : "No file was moved.";
  if (!skipped.length) return done;
  const [first] = skipped;
  const others = skipped.length > 1 ? ` and ${count(skipped.length - 1, "other")}` : "";
  return `${done} Left in place: ${nameOf(first)}${others}. ${printable(first.reason)}`;
}

async function review(members, choice, member, forget = false) {
  await change("api/review", { members: members?.map(named), [choice]: named(member), forget });
}

const bringBack = async (only) => outcome("Brought back", await change("api/clean/undo", { only }));

/** `reload(toOpen)` shows the view as it now is. `node` is busy meanwhile. */
export function choices(node, reload) {
  /** `work` resolves to {said, undo, about, toOpen}. The result tells whether all went well. */
  function perform(work) {
    async function run() {
      let said = "";
      node.ariaBusy = "true";
      toast("Working…");
      try {
        const done = await work();
        ({ said } = done);
        if (done.undo) undos.push(done);
        dispatchEvent(new Event("changed"));
        await reload(done.toOpen);
        toast(said, done.undo && undo);
        return true;
      } catch (error) {
        if (error.status === 401) dismissToast();
        else toast(said ? `${said} What is shown may be out of date. ${error.message}` : error.message);
        return false;
      } finally {
        node.ariaBusy = null;
      }
    }
    holdKeys((latest = latest.then(run)));
  }

  function undo() {
    perform(async () => {
      const last = undos.pop();
      if (!last) return { said: "There is nothing more to undo here. The History lists earlier choices and moves." };
      try {
        return { said: await last.undo(), toOpen: last.about };
      } catch (error) {
        if (!(error.status < 500) || error.status === 401) undos.push(last); // it may work later
        throw error;
      }
    });
  }

  /** `choice` is "keep", "not_copy" or "spare". With `forget`, the member's choice is taken back. */
  function choose(group, member, choice, forget = false) {
    const { members } = group;
    const [former] = members;
    const label = memberLabel(member, group);
    const said = forget ? `Your choice about ${label} is taken back.` : `${label} ${{ keep: "is now the one to keep", not_copy: "is out of that group, and stays", spare: "is marked as spare" }[choice]}.`;
    async function undo() {
      if (!forget) await review(members, choice, member, true);
      if (member.choice) await review(members, member.choice, member);
      if (choice === "keep" && former.choice === "keep") await review(members, "keep", former);
      return choice === "keep" && !forget ? `${memberLabel(former, group)} is the one to keep again.` : `That choice about ${label} is undone.`;
    }
    perform(() => review(members, choice, member, forget).then(() => ({ said, undo, about: member, toOpen: choice === "keep" ? former : member })));
  }

  /** `terms` are those of a plan. Only the files that were shown can move. */
  function move(files, terms) {
    perform(async () => {
      const cleanup = await change("api/clean", { ...terms, only: files.map(({ path }) => path) });
      const moved = cleanup.moves.map(({ path }) => path);
      const said = outcome("Set aside", cleanup, ` in ${printable(server.set_aside)}`);
      return { said, undo: moved.length > 0 && (() => bringBack(moved)), about: files[0].key && files[0] };
    });
  }

  const restore = (files) => perform(async () => ({ said: await bringBack(files.map(({ path }) => path)) }));

  function takeBack(decision) {
    perform(() => review(null, decision.choice, decision, true).then(() => ({ said: `Your choice about ${nameOf(decision)} is taken back.` })));
  }

  const forgetAll = () => perform(() => change("api/review", { forget: true }).then(() => ({ said: "All your choices are forgotten." })));

  return { choose, move, undo, restore, takeBack, forgetAll };
}
