// The history of incidents: one by one, by signature, or by node.
import {ask} from "../base/api.js";
import {el, patch} from "../base/dom.js";
import {emptyNote, table} from "../base/parts.js";
import {placeOf} from "../base/route.js";
import {capital, count, number, spaced} from "../base/words.js";

import {
  coreHours,
  incidentColumns,
  nodeColumns,
  signatureColumns
} from "./columns.js";
import {PagedList} from "./list.js";

// By the name of the path, which is also that of the list in the answer.
export const HISTORY_VIEWS = new Map([
  ["incidents", {title: "Incidents", columns: incidentColumns, key: "id"}],
  [
    "signatures",
    {title: "By signature", columns: signatureColumns, key: "signature"}
  ],
  ["nodes", {title: "By node", columns: nodeColumns, key: "node"}],
]);
const KINDS = [
  "crash", "rank_lost", "io_stall", "network_stall", "node_lost", "rank_stuck",
  "deadlock", "collective_mismatch", "collective_stall", "job_idle",
  "checkpoint_incomplete", "livelock", "straggler"
];
const HISTORY_FILTERS = [
  {
    name: "since",
    label: "Time",
    options: [
      ["", "Any time"], ["1h", "Last hour"], ["24h", "Last 24 hours"],
      ["7d", "Last 7 days"], ["30d", "Last 30 days"]
    ],
  },
  {
    name: "kind",
    label: "Kind",
    options: [
      ["", "Any kind"], ...KINDS.map((kind) => [kind, capital(spaced(kind))])
    ],
  },
  {name: "user", label: "User"},
  {name: "node", label: "Node"},
  {name: "executable", label: "Program"},
  {name: "signature", label: "Signature"},
];

function totalWords(
    {runs, runs_with_incidents, incidents, core_hours, expired}) {
  return `${count(incidents, "incident")} in ${
             number(runs_with_incidents)} of ` +
      `${count(runs, "run")}; ${coreHours(core_hours)} core-hours spent hung.` +
      (expired ?
           ` Not counted: ${count(expired.incidents, "incident")} up to ` +
               `${expired.last_day}, whose details have expired.` :
           "");
}

export class HistoryPage {
  constructor(name, refresh) {
    this.name = name;
    this.title = HISTORY_VIEWS.get(name).title;
    this.section = "History";
    this.slow = true;
    this.tabs = el("nav.tabs.grow", {"aria-label": "Views"});
    this.totals = el("p.faint");
    this.list = new PagedList(this.tabs, HISTORY_FILTERS, refresh);
    this.element =
        el("div.stack", el("div.title", el("h1", "History"), this.totals),
           this.list.element);
    this.showTabs();
  }

  showTabs() {
    patch(
        this.tabs,
        [...HISTORY_VIEWS].map(
            ([name, {title}]) =>
                el("a", {
                  "href": placeOf([name], this.list.filters),
                  "aria-current": name === this.name && "page",
                },
                   title)));
  }

  load() {
    return ask([this.name], this.list.query());
  }

  show(answer) {
    const {title, columns, key} = HISTORY_VIEWS.get(this.name);
    const rows = answer[this.name];
    const none = this.name === "nodes" ? "No node is implicated" :
                                         "No incident is on record";

    this.showTabs();
    patch(this.totals, answer.totals && totalWords(answer.totals));
    this.list.show(
        rows.length > 0 ?
            table(title, columns(this.list.filters), rows, (row) => row[key]) :
            emptyNote(
                none, this.list.isFiltered() && " with these filters", "."),
        rows.length, answer);
  }
}
