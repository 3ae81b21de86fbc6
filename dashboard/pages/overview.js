// The cluster at a glance: what needs attention, and then every running job.
import {ask} from "../base/api.js";
import {el, patch} from "../base/dom.js";
import {
  clipped,
  emptyNote,
  JOB_STATES,
  statusBadge,
  table
} from "../base/parts.js";
import {jobPlace, placeOf} from "../base/route.js";
import {
  capital,
  count,
  duration,
  number,
  secondsBetween,
  spaced,
  userOf
} from "../base/words.js";
import {jobName, stepWords} from "../report/facts.js";

import {PagedList} from "./list.js";

const JOB_FILTERS = [
  {name: "user", label: "User"},
  {
    name: "state",
    label: "State",
    options: [
      ["", "Any state"],
      ...[...JOB_STATES].map(([state, [, words]]) => [state, capital(words)])
    ],
  },
];

function jobColumns(now) {
  const age = ({job}) =>
      job.started && duration(secondsBetween(job.started, now));
  const finding = ({status, summary}) =>
      clipped(summary ?? (spaced(status.kind) || stepWords(status)));

  return [
    [
      "Job", ({job}) => el("a", {href: jobPlace(job)}, clipped(job.id)),
      ".tight"
    ],
    ["State", ({status}) => statusBadge(status), ".tight"],
    ["Name", ({job}) => clipped(jobName(job)), ".tight.optional"],
    ["User", ({job}) => clipped(userOf(job)), ".tight"],
    ["Finding", finding, ".wide"],
    ["Ranks", ({status}) => number(status.ranks), ".number"],
    ["Nodes", (entry) => clipped(entry.node_list), ".tight.optional"],
    ["Running", age, ".number.optional"],
  ];
}

function tile(tone, heading, value, detail) {
  return el(
      `section.tile.${tone}`, el("h2", heading), el("strong", number(value)),
      el("p", detail));
}

function attentionTile({states}) {
  const troubles = [...JOB_STATES].filter(
      ([state, [tone]]) =>
          states[state] > 0 && ["alarm", "warning"].includes(tone));
  const links = troubles.map(
      ([state, [tone, words]]) =>
          el(`a.badge.${tone}`, {href: placeOf([], {state})},
             `${number(states[state])} ${words}`));

  return tile(
      troubles[0]?.[1][0] ?? "good", "Jobs that need attention",
      troubles.reduce((sum, [state]) => sum + states[state], 0),
      links.length > 0 ? links : "Nothing is hung, crashed or slowed.");
}

function incidentTile({incidents: {total, kinds}}) {
  const links = Object.entries(kinds).slice(0, 3).map(
      ([kind, times]) =>
          el("a", {href: placeOf(["incidents"], {kind, since: "24h"})},
             `${number(times)} × ${spaced(kind)}`));

  return tile(
      "neutral", "Incidents in 24 hours", total,
      total > 0 ? links : el("a", {href: "#/incidents"}, "Earlier ones"));
}

function runningTile({viewer, jobs, ranks, nodes}) {
  return tile(
      "neutral", viewer.admin ? "Running jobs" : "Your running jobs", jobs,
      `${count(ranks, "rank")} on ${count(nodes, "node")}`);
}

export class OverviewPage {
  constructor(refresh) {
    this.title = this.section = "Jobs";
    this.tiles = el("div.tiles");
    this.list =
        new PagedList(el("h2.grow", "Jobs, worst first"), JOB_FILTERS, refresh);
    this.element =
        el("div.stack", el("h1.unseen", "Overview"), this.tiles,
           this.list.element);
  }

  load() {
    return ask(["jobs"], this.list.query());
  }

  show(answer, overview) {
    const {jobs} = answer;
    const none = this.list.isFiltered() ?
        "No running job fits the filter." :
        "No job is running. Jobs appear here as soon as an agent sees them.";

    patch(
        this.tiles, attentionTile(overview), runningTile(overview),
        incidentTile(overview));
    this.list.show(
        jobs.length > 0 ? table(
                              "Jobs", jobColumns(overview.time), jobs,
                              ({job}) => jobPlace(job)) :
                          emptyNote(none),
        jobs.length, answer);
  }
}
