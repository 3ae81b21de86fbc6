// The pieces that every page is made of.
import {el} from "./dom.js";
import {duration, spaced} from "./words.js";

// Worst first, each with its tone and its words.
export const JOB_STATES = new Map([
  ["hung", ["alarm", "hung"]],
  ["crashed", ["alarm", "crashed"]],
  ["suspected", ["warning", "may be hung"]],
  ["silent", ["warning", "silent"]],
  ["still", ["plain", "still"]],
  ["suspended", ["plain", "suspended"]],
  ["slowed", ["warning", "slowed"]],
  ["advancing", ["good", "advancing"]],
  ["no_ranks", ["plain", "no ranks"]],
]);

// The tone is "alarm", "warning", "good" or "plain".
export function badge(tone, text) {
  return el(`span.badge.${tone}`, text);
}

export function statusBadge({state, seconds}) {
  const [tone, words] = JOB_STATES.get(state) ?? ["plain", spaced(state)];
  return badge(tone, seconds > 0 ? `${words} for ${duration(seconds)}` : words);
}

export function panelHead(title, ...aside) {
  return el("header", el("h2", title), aside);
}

export function panel(title, ...body) {
  return el("section.panel", {"data-key": title}, panelHead(title), body);
}

export function emptyNote(...words) {
  return el("p.empty", words);
}

export function shareBar(part, whole) {
  return el("progress", {value: part, max: whole || 1, "aria-hidden": "true"});
}

// Of [name, value] pairs. Those without a value are left out.
export function factList(pairs) {
  return el(
      "dl.facts",
      pairs.filter(([, value]) => value || value === 0)
          .map(([name, value]) => el("div", el("dt", name), el("dd", value))));
}

// A column is [heading, cell of an item, optional classes such as ".number"].
export function table(label, columns, items, keyOf = () => null) {
  const heading = ([name, , classes = ""]) =>
      el(`th${classes}`, {scope: "col"}, name);
  const row = (item) => el(
      "tr", {"data-key": keyOf(item)},
      columns.map(([, cell, classes = ""]) => el(`td${classes}`, cell(item))));

  return el(
      "div.scroller",
      el("table", {"aria-label": label},
         el("thead", el("tr", columns.map(heading))),
         el("tbody", items.map(row))));
}

// One line of text that may be cut, and is whole in its tool tip.
export function clipped(text) {
  return text && el("span.clipped", {title: text}, text);
}

// Buttons for [value, words] options, of which one is pressed. One option is no
// choice, and gives nothing.
export function choices(label, options, chosen, choose) {
  const button = ([value, words]) =>
      el("button", {
        "type": "button",
        "aria-pressed": String(value === chosen),
        "onclick": () => choose(value),
      },
         words);

  return options.length > 1 &&
      el("div.choices",
         {"role": "group", "aria-label": label, "data-key": label},
         options.map(button));
}
