// The row that narrows the collection or a search by date and by field. It shows whenever a filter is on.

import { ask } from "./api.js";
import { chip, el } from "./dom.js";
import { current, isFiltered, isSearch, refine } from "./route.js";
import { count, printable } from "./words.js";

const row = document.querySelector("#filters");
let fields = {}; // for each key, its commonest values and their counts
let wanted = false;

const option = (value, label = value) => el("option", { value }, printable(label));
const labelled = (text, ...controls) => el("label", {}, el("span", {}, text), controls);
const form = (submit, ...controls) => el("form", { onsubmit: (event) => (event.preventDefault(), submit()) }, controls);

const taken = el("input", { type: "text", placeholder: "2019, 2019-06 or 2018..2020", size: 26, autocomplete: "off" });
const key = el("select", { onchange: suggestValues });
const value = el("input", { type: "text", list: "values", "aria-label": "Value", size: 14, required: true, autocomplete: "off" });
const values = el("datalist", { id: "values" });
const group = el("select", { onchange: () => refine({ group: group.value || null }) });
const chips = el("span", { class: "chips" });
const hint = el("p");
const byField = form(addField, labelled("Field", key), "is", value, values, el("button", {}, "Add"));
const byGroup = labelled("Best of each", group);
const byDate = form(() => refine({ taken: taken.value.trim() || null }), labelled("Taken", taken), el("button", {}, "Apply"));
const clear = el("button", { class: "quiet", onclick: () => change({ taken: null, where: [], group: null }) }, "Clear filters");
row.append(byDate, byField, byGroup, hint, chips, clear);

const toggler = () => document.querySelector('[aria-controls="filters"]');

/** For controls that vanish with the change. */
function change(changes) {
  toggler().focus();
  refine(changes);
}

function addField() {
  const where = new Set([...current().where, `${key.value}=${value.value}`]);
  value.value = "";
  refine({ where: [...where] });
}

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
  byGroup.hidden = group.length < 2 || !isSearch(route);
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

export function showFilters(route) {
  const active = isFiltered(route) || Boolean(route.group);
  const wasHidden = row.hidden;
  row.hidden = "duplicates" in route || !(wanted || active);
  toggler().ariaExpanded = !row.hidden;
  taken.value = route.taken ?? "";
  clear.hidden = !active;
  chips.replaceChildren(
    ...route.where.map((condition) => {
      const text = printable(condition.replace("=", ": "));
      const remove = () => change({ where: route.where.filter((other) => other !== condition) });
      return chip(el("span", { class: "name" }, text), `Remove the filter ${text}`, remove);
    }),
  );
  drawFields();
  if (wasHidden && !row.hidden) loadFields();
}

export function toggleFilters() {
  wanted = row.hidden;
  if ("duplicates" in current()) refine({});
  else showFilters(current());
  if (row.hidden) return;
  scrollTo(0, 0);
  taken.focus();
}
