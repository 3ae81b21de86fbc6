// What the rows of the stack tree show. An item is {key, open, row, children}:
// open at first or not, and two functions, so that what is folded costs
// nothing.
import {el} from "../base/dom.js";
import {shareBar} from "../base/parts.js";
import {countRanks, nodeList, rankList} from "../base/sets.js";
import {count} from "../base/words.js";

import {frameAddress, frameLine} from "./trail.js";

const MOST_SIBLINGS = 12;
const MOST_STEPS = 12;

// Only the innermost line, and one that tells siblings apart, is worth room.
function tellingSteps({steps, leaf, ambiguous}) {
  const last = steps.length - 2;
  const telling = steps.filter(
      (step, i) => step.text &&
          (step.kind !== "site" || (i === 0 && ambiguous) ||
           (leaf && !step.minor &&
            (i === last || steps[i + 1].key === "(signal)"))));

  if (telling.length > MOST_STEPS)
    telling.splice(
        3, telling.length - MOST_STEPS, {kind: "function", text: "…"});
  return telling;
}

function culpritMark({culprits, group}) {
  if (culprits.length === 0) return null;
  return el(
      "strong.culprit-mark",
      countRanks(culprits) === group.count ?
          "look here" :
          `look at ${rankList(culprits, 3)}`);
}

function branchRow(branch, total) {
  const {leaf} = branch;
  const steps = tellingSteps(branch).map(
      (step) => [el(`span.${step.kind}`, {title: step.key}, step.text), " "]);

  return el(
      leaf && branch.culprit ? "div.row.culprit" : "div.row",
      el("span.path", el("code", steps),
         leaf && el("span.state", {"data-state": leaf.group.state}, leaf.state),
         " ", leaf && culpritMark(leaf)),
      el("span.who", {title: leaf && rankList(leaf.ranks, 200)},
         leaf && rankList(leaf.ranks, 4)),
      el("span.where", {title: leaf && nodeList(leaf.group.nodes, 50)},
         leaf && nodeList(leaf.group.nodes, 2)),
      el("span.size", count(branch.count, "rank")),
      shareBar(branch.count, total));
}

function frameItem(frame, key) {
  const own = frame.layer === "application";
  const row = () =>
      el(own ? "div.row.frame" : "div.row.frame.library",
         el("code.path", frame.function ?? "?", frame.guessed && " (guessed)",
            " ", el("span.site", {title: frame.file}, frameLine(frame))),
         el("code.address", frameAddress(frame)));

  return {key, row};
}

// Long lists of siblings end in an item that holds the rest.
function branchItems(branches, total, key) {
  const items =
      branches.slice(0, MOST_SIBLINGS).map((each) => branchItem(each, total));
  const rest = branches.slice(MOST_SIBLINGS);
  const ranks = rest.reduce((sum, branch) => sum + branch.count, 0);

  if (rest.length <= 1)
    return [...items, ...rest.map((each) => branchItem(each, total))];
  return [
    ...items, {
      key: `${key}/rest`,
      row: () =>
          el("div.row",
             el("span.path.faint", `${count(rest.length, "more path")}`,
                rest[0].culprit && ", with culprits"),
             el("span.size", count(ranks, "rank")), shareBar(ranks, total)),
      children: () => rest.map((each) => branchItem(each, total)),
    }
  ];
}

function branchItem(branch, total) {
  const {key, leaf} = branch;
  const frames = () => [...leaf.group.frames].reverse().map(
      (frame, i) => frameItem(frame, `${key}/${i}`));
  const branches = () => branchItems(branch.children, total, key);

  return {
    key,
    open: !leaf && (branch.culprit || branch.count * 10 >= total),
    row: () => branchRow(branch, total),
    children: leaf ? leaf.group.frames.length > 0 && frames : branches,
  };
}

export function stackItems(roots) {
  return branchItems(
      roots, roots.reduce((sum, root) => sum + root.count, 0), "");
}
