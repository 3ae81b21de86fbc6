// The button that takes a running job's stacks now, and what it brings.
import {ApiError, ask} from "../base/api.js";
import {el} from "../base/dom.js";
import {clockTime} from "../base/words.js";
import {StackPanel} from "../report/stacks.js";

export class Dump {
  // The stacks go into element.
  constructor(element) {
    this.button =
        el("button", {type: "button", onclick: () => this.take()},
           "Take stacks now");
    this.remark = el("span.faint", {role: "status"});
    this.element = element;
    this.panels = new Map();
    this.busy = false;
  }

  // job is null once it has ended.
  aimAt(job) {
    this.job = job;
    this.button.hidden = !job;
  }

  setBusy(busy) {
    this.busy = busy;
    this.button.setAttribute("aria-disabled", busy);
  }

  async take() {
    const {id, attempt, uid} = this.job;

    if (this.busy) return;
    this.setBusy(true);
    this.remark.textContent = "Asking the nodes…";
    try {
      this.show(
          await ask(["jobs", id, "stacks"], {attempt, user: uid}, "POST"));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.remark.textContent = `No stacks: ${error.message}`;
    } finally {
      this.setBusy(false);
    }
  }

  show({taken, stacks}) {
    const panels = stacks.map((each) => {
      const panel = this.panels.get(each.world) ?? new StackPanel();

      panel.show(
          `Stacks at ${clockTime(taken)}`,
          stacks.length > 1 ? `world ${each.world}` : "Taken on request", each);
      return [each.world, panel];
    });

    this.panels = new Map(panels);
    this.element.replaceChildren(...panels.map(([, {element}]) => element));
    this.remark.textContent = stacks.length > 0 ?
        `Taken at ${clockTime(taken)}` :
        "The job has no ranks now";
  }
}
