// A panel with a filtered list, a page at a time. The filters live in the
// address, so that a link or the Back button brings them along.
import {el, patch} from "../base/dom.js";
import {currentPlace, replaceQuery} from "../base/route.js";
import {number} from "../base/words.js";

const PAGE_SIZE = 50;

// options are [value, words], and make it a menu.
function filterField({name, label, options}, value) {
  const known = !value || options?.some(([each]) => each === value);
  const field = options ?
      el("select", {name, "aria-label": label},
         [...options, ...known ? [] : [[value, value]]].map(
             ([each, words]) => el("option", {value: each}, words))) :
      el("input",
         {name, "aria-label": label, "placeholder": label, "type": "search"});

  field.value = value ?? "";
  return field;
}

export class PagedList {
  // Calls changed when the reader wants other rows.
  constructor(title, filters, changed) {
    const {query} = currentPlace();

    this.changed = changed;
    this.cursors = [];
    this.form =
        el("form.filters", {"role": "search", "aria-label": "Filters"},
           filters.map((filter) => filterField(filter, query[filter.name])));
    this.form.onchange = this.form.onsubmit = (event) => this.filter(event);
    // A field that its own button clears reports no change until it is left.
    this.form.oninput = (event) => event.target.value || this.filter(event);
    this.filters = this.typed();
    this.body = el("div");
    this.element =
        el("section.panel", el("header", title, this.form), this.body);
  }

  typed() {
    return Object.fromEntries([...new FormData(this.form)].map(
        ([name, text]) => [name, text.trim()]));
  }

  filter(event) {
    if (event.type === "submit") event.preventDefault();
    this.filters = this.typed();
    replaceQuery(this.filters);
    this.turnTo([]);
  }

  turnTo(cursors) {
    this.cursors = cursors;
    this.changed();
  }

  isFiltered() {
    return Object.values(this.filters).some(Boolean);
  }

  // The parameters that ask for the current page.
  query() {
    return {...this.filters, limit: PAGE_SIZE, cursor: this.cursors.at(-1)};
  }

  pager(rows, {next, total}) {
    const before = this.cursors.length * PAGE_SIZE;
    // Not "disabled", which would drop the focus on the last page.
    const button = (words, cursors) =>
        el("button", {
          "type": "button",
          "aria-disabled": String(!cursors),
          "onclick": () => cursors && this.turnTo(cursors),
        },
           words);

    return (next || before > 0) &&
        el("nav.pager", {"aria-label": "Pages"},
           el("span.faint",
              rows > 0 && `${number(before + 1)}–${number(before + rows)}`,
              rows > 0 && total && ` of ${number(total)}`),
           button("Previous", before > 0 && this.cursors.slice(0, -1)),
           button("Next", next && [...this.cursors, next]));
  }

  // content shows so many rows of the API's answer.
  show(content, rows, answer) {
    patch(this.body, content, this.pager(rows, answer));
  }
}
