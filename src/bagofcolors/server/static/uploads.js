// Pictures that are dropped, pasted or picked. They live in this tab's memory only.

import { post } from "./api.js";
import { NO_PICTURE, refine, uniqueName } from "./route.js";
import { server } from "./session.js";
import { bytes, printable } from "./words.js";

const KEPT_UPLOADS = 12;
const NO_PICTURE_STATUSES = [413, 415, 422];
const uploads = new Map();
const picker = document.querySelector("#file");

/** A picture with which no search can be made, however often it is tried. */
export class Unusable extends Error {
  constructor(title, message) {
    super(message);
    this.title = title;
  }
}

/** Resolves to {name, content, preview}. The content is a copy, since the file may be renamed or changed. */
export async function uploaded(handle) {
  const upload = uploads.get(handle);
  if (!upload) throw new Unusable("That upload is gone", "Uploads are not stored. Drop or pick it again.");
  const { file, isFolder, name } = upload;
  const refuse = (reason) => new Unusable(`Cannot search with ${name}`, reason);
  if (isFolder) throw refuse("It is a folder. Drop one picture here; to add a folder to the collection, run boc index.");
  if (file.size > server.upload_bytes) throw refuse(`It has ${bytes(file.size)}, and the server takes ${bytes(server.upload_bytes)} at most.`);
  try {
    upload.content ??= new Blob([await file.arrayBuffer()]);
  } catch {
    throw refuse("The browser cannot read it. It may be a folder, or have been moved.");
  }
  try {
    upload.preview ??= await post("page/preview", {}, upload.content);
  } catch (error) {
    throw NO_PICTURE_STATUSES.includes(error.status) ? refuse(error.message) : error;
  }
  return upload;
}

export const pickFile = () => picker.click();

function searchFor(file, isFolder = false) {
  if (!file) return;
  const handle = uniqueName();
  uploads.set(handle, { file, isFolder, name: printable(file.name) });
  if (uploads.size > KEPT_UPLOADS) uploads.delete(uploads.keys().next().value);
  refine({ ...NO_PICTURE, upload: handle });
}

export function acceptUploads() {
  const veil = document.querySelector("#drop");
  picker.addEventListener("change", () => {
    searchFor(picker.files[0]);
    picker.value = ""; // or picking the same file again would go unnoticed
  });
  addEventListener("paste", (event) => searchFor(event.clipboardData.files[0]));
  // Both, or a drop just as the pointer reaches another element would be refused.
  for (const type of ["dragenter", "dragover"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      veil.hidden = false;
    });
  }
  addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) veil.hidden = true;
  });
  addEventListener("drop", (event) => {
    const first = [...event.dataTransfer.items].find(({ kind }) => kind === "file");
    if (!first) return;
    event.preventDefault();
    veil.hidden = true;
    searchFor(first.getAsFile(), first.webkitGetAsEntry()?.isDirectory);
  });
}
