// Pictures that are dropped, pasted or picked. They live in this tab's memory only.

import { icon } from "./dom.js";
import { go, uniqueName } from "./route.js";

const KEPT_UPLOADS = 12;
const files = new Map();
const picker = document.querySelector("#file");

export const uploaded = (name) => files.get(name);

export const pickFile = () => picker.click();

function searchFor(file) {
  if (!file) return;
  const name = uniqueName();
  files.set(name, file);
  if (files.size > KEPT_UPLOADS) files.delete(files.keys().next().value);
  go({ upload: name });
}

export function acceptUploads() {
  const [button, veil] = document.querySelectorAll("#pick, #drop");
  button.prepend(icon("search"));
  button.addEventListener("click", pickFile);
  picker.addEventListener("change", () => {
    searchFor(picker.files[0]);
    picker.value = ""; // or picking the same file again would go unnoticed
  });
  addEventListener("paste", (event) => searchFor(event.clipboardData.files[0]));
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    veil.hidden = false;
  });
  addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) veil.hidden = true;
  });
  addEventListener("drop", (event) => {
    event.preventDefault();
    veil.hidden = true;
    searchFor(event.dataTransfer.files[0]);
  });
}
