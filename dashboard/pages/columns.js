// The columns of the history's three views.
import {el} from "../base/dom.js";
import {badge, clipped, shareBar} from "../base/parts.js";
import {placeOf} from "../base/route.js";
import {
  baseName,
  localTime,
  number,
  roughly,
  spaced,
  userOf
} from "../base/words.js";
import {culpritWords, incidentTone} from "../report/verdict.js";

function minuteOf(time) {
  return localTime(time).slice(0, 16);
}

export function coreHours(hours) {
  return hours > 0 && hours < 0.1 ? "<0.1" : roughly(Number(hours.toFixed(1)));
}

function incidentLink(id, words) {
  return el("a", {href: placeOf(["incidents", id])}, words);
}

function kindCell(row) {
  return [
    badge(row.open ? incidentTone(row) : "plain", spaced(row.kind)),
    el("span.faint", row.open ? " open" : row.resolved && " resolved"),
  ];
}

export function incidentColumns() {
  const program = (row) => clipped(baseName(row.executable ?? ""));

  return [
    [
      "Detected", (row) => incidentLink(row.id, minuteOf(row.detected)),
      ".tight"
    ],
    ["Kind", kindCell, ".tight"],
    ["Job", (row) => clipped(row.job), ".tight"],
    ["User", (row) => clipped(userOf(row)), ".tight.optional"],
    ["Program", program, ".tight.optional"],
    ["Culprit", (row) => clipped(culpritWords(row)), ".tight.optional"],
    ["Summary", (row) => clipped(row.summary), ".wide"],
    ["Core-hours", (row) => coreHours(row.core_hours), ".number.optional"],
  ];
}

// The links keep the filters.
export function signatureColumns(filters) {
  const failure = (row) =>
      [el("strong.clipped", {title: row.pattern}, row.pattern),
       el("span.faint", clipped(row.summary)),
  ];
  const incidents = ({signature, incidents}) =>
      el("a", {href: placeOf(["incidents"], {...filters, signature})},
         number(incidents));
  const programs = (row) =>
      clipped(row.executables.map(({name}) => baseName(name)).join(", "));

  return [
    ["Kind", (row) => badge("plain", spaced(row.kind)), ".tight"],
    ["Failure", failure, ".wide"],
    ["Program", programs, ".tight.optional"],
    ["Incidents", incidents, ".number"],
    ["Users", (row) => number(row.users), ".number.optional"],
    ["Core-hours", (row) => coreHours(row.core_hours), ".number.optional"],
    [
      "Latest", (row) => incidentLink(row.latest.incident, minuteOf(row.last)),
      ".tight"
    ],
  ];
}

export function nodeColumns(filters) {
  const name = ({node}) => el(
      "a", {href: placeOf(["incidents"], {...filters, node})}, clipped(node));
  const share = ({implicated, runs}) =>
      [`${number(implicated)} of ${number(runs)} `, shareBar(implicated, runs)];
  const judgement = (row) => row.stands_out ?
      badge("alarm", "stands out") :
      el("span.faint", "could be chance");

  return [
    ["Node", name, ".tight"],
    ["Judgement", judgement, ".tight"],
    [
      "Blame against its share", (row) => `${row.ratio.toFixed(1)} ×`, ".number"
    ],
    ["Runs implicated", share, ".number"],
    ["Ran a culprit", (row) => number(row.as_culprit), ".number.optional"],
    ["Mostly", (row) => spaced(row.kind), ".wide"],
    ["Latest", (row) => minuteOf(row.last), ".tight.optional"],
  ];
}
