// What stands in for a page when there is no good token.
import {el} from "../base/dom.js";
import {adoptToken} from "../base/token.js";

export function makeGate(retry) {
  const link = el("input", {
    "type": "password",
    "autocomplete": "off",
    "required": true,
    "aria-label": "Link or token",
    "placeholder": "Or paste the link here",
  });
  const form = el("form", link, el("button", "Open"));
  const heading = el("h1");
  const element = el(
      "section.panel.gate", {hidden: true}, heading,
      el("div", "Run this on the cluster, and open the link that it prints. ",
         "You will come back to this page."),
      el("pre", "jobpulse web"), form);

  form.onsubmit = (event) => {
    event.preventDefault();
    adoptToken(link.value);
    link.value = "";
    retry();
  };
  return {element, heading};
}
