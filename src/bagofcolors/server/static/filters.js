// The row that narrows the collection or a search by date, folder and field. It shows whenever a filter is on.

import { ask } from "./api.js";
import { chip, el } from "./dom.js";
import { current, drafters, isFiltered, refine } from "./route.js";
import { server } from "./session.js";
import { count, partsOf, printable } from "./words.js";

const row = document.querySelector("#filters");
let fields = {}; // for each key, its commonest values and their counts
let wanted = false;

const option = (value, label = value) => el("option", { value }, printable(label));
const labelled = (text, ...controls) => el("label", {}, el("span", {}, text), controls);
const form = (...controls) => el("form", { onsubmit: (event) => (event.preventDefault(), refine({})) }, controls);

const taken = el("input", { type: "text", placeholder: "2019, 2019-06 or 2018..2020", size: 26, autocomplete: "off" });
const folder = el("input", { type: "text", list: "roots", size: 18, required: true, autocomplete: "off" });
const roots = el("datalist", { id: "roots" });
const key = el("select", { onchange: suggestValues });
const value = el("input", { type: "text", list: "values", "aria-label": "Value", size: 14, required: true, autocomplete: "off" });
const values = el("datalist", { id: "values" });
const group = el("select", { onchange: () => refine({ group: group.value || null }) });
const chips = el("span", { class: "chips" });
const hint = el("p");
const byField = form(labelled("Field", key), "is", value, values, el("button", {}, "Add"));
const byGroup = labelled("Best of each", group);
const byDate = form(labelled("Taken", taken), el("button", {}, "Apply"));
const byFolder = form(labelled("Folder", folder), roots, el("button", {}, "Add"));
const clear = el("button", { class: "quiet", onclick: () => change({ taken: null, under: [], where: [], group: null }) }, "Clear filters");
row.append(byDate, byFolder, byField, byGroup, hint, chips, clear);

const toggler = () => document.querySelector('[aria-controls="filters"]');

/** For controls that vanish with the change. */
function change(changes) {
  toggler().focus();
  refine(changes);
}

drafters.push(({ under, where }) => ({
  ...(taken.value.trim() !== (current().taken ?? "") && { taken: taken.value.trim() || null }),
  ...(folder.value && { under: [...new Set([...under, folder.value])] }),
  ...(value.value && { where: [...new Set([...where, `${key.value}=${value.value}`])] }),
}));

function suggestValues() {
  const known = Object.entries(fields[key.value] ?? {});
  values.replaceChildren(...known.map(([text, times]) => option(text, count(times, "picture"))));
}

function drawFields() {
  const route = current();
  const keys = Object.keys(fields);
  const chosen = key.value;
  key.replaceChildren(...keys.map((name) => option(name)));
  if (keys.includes(chosen)) key.value = chosen;
  group.replaceChildren(option("", "(no field)"), ...[...new Set([...keys, route.group])].filter(Boolean).map((name) => option(name)));
  group.value = route.group ?? "";
  byField.hidden = !keys.length;
  byGroup.hidden = group.length < 2;
  byFolder.hidden = !server.roots?.length;
  roots.replaceChildren(...(server.roots ?? []).map((root) => option(root)));
  suggestValues();
}

async function loadFields() {
  try {
    ({ fields } = await ask("api/fields"));
    hint.textContent = Object.keys(fields).length ? "" : "To filter by fields of your own, add them with boc annotate.";
    drawFields();
  } catch (error) {
    hint.textContent = error.message;
  }
}

function showRow(route) {
  const wasHidden = row.hidden;
  row.hidden = "duplicates" in route || !(wanted || isFiltered(route) || route.group);
  toggler().ariaExpanded = !row.hidden;
  if (wasHidden && !row.hidden) loadFields();
}

export function showFilters(route) {
  function chipsOf(name, wording) {
    return route[name].map((condition) => {
      const text = printable(wording(condition));
      const remove = () => change({ [name]: route[name].filter((other) => other !== condition) });
      return chip(el("span", { class: "name", title: printable(condition) }, text), `Remove the filter ${text}`, remove);
    });
  }
  taken.value = route.taken ?? "";
  folder.value = value.value = "";
  clear.hidden = !isFiltered(route) && !route.group;
  chips.replaceChildren(...chipsOf("under", (path) => `in ${partsOf(path).findLast(Boolean) ?? path}`), ...chipsOf("where", (condition) => condition.replace("=", ": ")));
  drawFields();
  showRow(route);
}

export function toggleFilters() {
  wanted = row.hidden;
  showRow(current());
  if (row.hidden) return;
  scrollTo(0, 0);
  taken.focus();
}
