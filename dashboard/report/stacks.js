// The panel with the merged stacks of an incident, or of one world of a dump.
import {el, patch} from "../base/dom.js";
import {nodeList, parseRanks, rankPhrase} from "../base/sets.js";
import {count} from "../base/words.js";

import {mergeStacks} from "./branches.js";
import {stackItems} from "./rows.js";
import {Tree} from "./tree.js";

function stackGaps({omitted, unseen_ranks, silent_nodes, spared_nodes}) {
  return [
    omitted?.groups > 0 &&
        `${count(omitted.ranks, "rank")} in ` +
            `${count(omitted.groups, "smaller group")} are not listed.`,
    unseen_ranks && `No usable stack of ${rankPhrase(unseen_ranks)}.`,
    silent_nodes?.length > 0 && `No answer from ${nodeList(silent_nodes)}.`,
    spared_nodes?.length > 0 &&
        `Not asked, since it would take ptrace: ${nodeList(spared_nodes)}.`,
  ].filter(Boolean);
}

export class StackPanel {
  constructor() {
    this.head = el("header");
    this.ranks = new Tree("Merged stacks");
    this.threads = new Tree("Other threads");
    this.gaps = el("div");
    this.fold =
        el("details", el("summary", "Other threads"), this.threads.element);
    this.element =
        el("section.panel.stacks", this.head, this.ranks.element, this.gaps,
           this.fold);
  }

  show(title, remark, stacks) {
    const {groups, threads = [], culprit_ranks} = stacks;

    patch(this.head, el("h2", title), el("span.faint", remark));
    this.ranks.show(stackItems(mergeStacks(groups, parseRanks(culprit_ranks))));
    this.threads.show(stackItems(mergeStacks(threads, [])));
    this.fold.hidden = threads.length === 0;
    patch(this.gaps, stackGaps(stacks).map((gap) => el("p.faint", gap)));
  }
}
