// Light or dark: the system's choice until the user makes another.

import { icon } from "./dom.js";

export function offerThemes() {
  const { style } = document.documentElement;
  const button = document.querySelector("#theme");
  style.colorScheme = localStorage.getItem("theme") ?? "";
  button.append(icon("theme"));
  button.addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const wanted = (style.colorScheme || system) === "dark" ? "light" : "dark";
    style.colorScheme = wanted === system ? "" : wanted;
    localStorage.setItem("theme", style.colorScheme);
  });
}
