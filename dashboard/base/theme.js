// The choice between the system's theme, light and dark.
import {el} from "./dom.js";
import {recall, remember} from "./storage.js";

const THEMES = ["system", "light", "dark"];
const SYSTEM_IS_DARK = matchMedia("(prefers-color-scheme: dark)");

// Applies the remembered theme, and returns the button that changes it. A
// canvas, which paints its own colours, gets the event "themechange".
export function themeSwitch() {
  const button = el("button.theme", {type: "button"});
  let choice = Math.max(0, THEMES.indexOf(recall("theme")));

  function apply() {
    const system = SYSTEM_IS_DARK.matches ? "dark" : "light";

    document.documentElement.dataset.theme = choice ? THEMES[choice] : system;
    button.textContent = `Theme: ${THEMES[choice]}`;
    for (const canvas of document.querySelectorAll("canvas"))
      canvas.dispatchEvent(new Event("themechange"));
  }

  button.onclick = () => {
    choice = (choice + 1) % THEMES.length;
    remember("theme", THEMES[choice]);
    apply();
  };
  SYSTEM_IS_DARK.addEventListener("change", apply);
  apply();
  return button;
}
