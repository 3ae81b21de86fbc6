// A collapsible tree with the keys of the ARIA tree pattern. It remembers what
// was opened, and where the focus was, when its items are replaced.
import {el, patch} from "../base/dom.js";

const TREE_ITEM = "[role=treeitem]";

export class Tree {
  constructor(label) {
    this.element = el("ul.tree", {role: "tree", "aria-label": label});
    this.items = [];
    this.opened = new Map();
    // Keys may be long, and hold anything. Elements carry a number for each.
    this.numbers = new Map();
    this.current = null;
    this.element.addEventListener("keydown", (event) => this.press(event));
    this.element.addEventListener("click", (event) => this.click(event));
  }

  // rows.js describes the items.
  show(items) {
    this.items = items;
    this.draw();
  }

  draw() {
    patch(this.element, this.items.map((item) => this.render(item)));
    const stop = this.element.querySelector(`[data-key="${this.current}"]`) ??
        this.element.firstChild;
    if (stop) stop.tabIndex = 0;
  }

  render(item) {
    if (!this.numbers.has(item.key))
      this.numbers.set(item.key, String(this.numbers.size));
    const key = this.numbers.get(item.key);
    const open = Boolean(item.children && (this.opened.get(key) ?? item.open));

    return el(
        "li", {
          "role": "treeitem",
          "tabindex": -1,
          "data-key": key,
          "aria-expanded": item.children ? String(open) : null,
        },
        item.row(),
        open &&
            el("ul", {role: "group"},
               item.children().map((child) => this.render(child))));
  }

  moveTo(node) {
    if (!node) return;
    this.element.querySelector("[tabindex='0']").tabIndex = -1;
    this.current = node.dataset.key;
    node.tabIndex = 0;
    node.focus({preventScroll: true});
    node.firstChild.scrollIntoView({block: "nearest"});
  }

  toggle(node) {
    const expanded = node.getAttribute("aria-expanded");

    if (!expanded) return;
    this.opened.set(node.dataset.key, expanded === "false");
    this.draw();
  }

  click(event) {
    const node = event.target.closest(".row")?.parentNode;

    // Selecting a name, to copy it, is no click.
    if (!node || !getSelection().isCollapsed) return;
    this.moveTo(node);
    this.toggle(node);
  }

  press(event) {
    const node = event.target;
    const all = [...this.element.querySelectorAll(TREE_ITEM)];
    const at = all.indexOf(node);
    const open = node.getAttribute("aria-expanded") === "true";
    const action = {
      "ArrowDown": () => this.moveTo(all[at + 1]),
      "ArrowUp": () => this.moveTo(all[at - 1]),
      "Home": () => this.moveTo(all[0]),
      "End": () => this.moveTo(all.at(-1)),
      "ArrowRight": () => open ? this.moveTo(all[at + 1]) : this.toggle(node),
      "ArrowLeft": () => open ? this.toggle(node) :
                                this.moveTo(node.parentNode.closest(TREE_ITEM)),
      "Enter": () => this.toggle(node),
      " ": () => this.toggle(node),
    }[event.key];

    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }
}
