// The conclusion that a job's page leads with.
import {el} from "../base/dom.js";
import {badge, statusBadge} from "../base/parts.js";
import {countRanks, nodeList, parseRanks, rankPhrase} from "../base/sets.js";
import {
  capital,
  count,
  duration,
  localTime,
  secondsBetween,
  spaced
} from "../base/words.js";

function stalledSeconds({status}, incident) {
  if (incident.resolved && incident.began)
    return secondsBetween(incident.began, incident.resolved);
  if (status?.incident === incident.id && status.seconds > 0)
    return status.seconds;
  return incident.stalled_seconds ??
      secondsBetween(incident.began, incident.detected);
}

function headline(report, incident) {
  const {kind, certainty} = incident;
  const past = incident.resolved || report.job.ended;
  const seconds = stalledSeconds(report, incident);
  const length = seconds >= 0 ? ` for ${duration(seconds)}` : "";
  const verbs = certainty === "confirmed" ? ["Hung", "Was hung"] :
                                            ["May be hung", "Seemed hung"];

  if (kind === "crash")
    return incident.signal ? `Crashed with ${incident.signal}` : "Crashed";
  if (kind === "checkpoint_incomplete") return "Ended on a partial checkpoint";
  if (kind === "straggler")
    return `${past ? "Was slowed" : "Slowed"}${length}: straggler`;
  if (incident.world_ended) return `Failed: ${spaced(kind)}`;
  if (incident.advancing) return `Only partly watched: ${spaced(kind)}`;
  return `${verbs[past ? 1 : 0]}${length}: ${spaced(kind)}`;
}

export function incidentTone({resolved, certainty, kind}) {
  if (resolved) return "good";
  return certainty === "confirmed" && kind !== "straggler" ? "alarm" :
                                                             "warning";
}

// "rank 2 on n1", "n1" or "".
export function culpritWords({culprit_ranks, culprit_nodes}) {
  return [rankPhrase(culprit_ranks), nodeList(culprit_nodes)]
      .filter(Boolean)
      .join(" on ");
}

function culpritOf(incident) {
  const words = culpritWords(incident);
  const basis = incident.culprit_basis === "guess" ? "a guess" : "observed";

  if (!words) return el("span.faint", "None can be named.");
  return [
    el("strong", incident.culprit_ranks ? capital(words) : words), " ",
    el("span.faint", `(${incident.culprit_proved ? "proved" : basis})`)
  ];
}

function verdictLines(lines) {
  return el(
      "dl",
      lines.filter(([, value]) => value)
          .map(([name, value]) => [el("dt", name), el("dd", value)]));
}

export function incidentVerdict(report, incident) {
  const {resolved, certainty, notes = []} = incident;
  const tone = incidentTone(incident);

  return el(
      `section.verdict.${tone}`,
      el("header", el("h2", headline(report, incident)),
         badge(tone, resolved ? "resolved" : certainty),
         el("span.faint", `detected ${localTime(incident.detected)}`)),
      el("p.summary", incident.summary), verdictLines([
        ["Culprit", culpritOf(incident)],
        ["Next step", incident.next_step && capital(incident.next_step)],
        ["Resolved", localTime(resolved)],
        ["Notes", notes.length > 0 && notes.map((note) => el("p", note))],
      ]));
}

// "No incident" means little unless it says what was watched.
export function calmVerdict({worlds = [], status}) {
  const sum = (of) => worlds.reduce((total, world) => total + of(world), 0);
  const unseen = sum((world) => countRanks(parseRanks(world.unseen_ranks)));
  const seen = Math.max(0, sum(({size}) => size) - unseen);
  const good = seen > 0 && (!status || status.state === "advancing");

  return el(
      `section.verdict.${good ? "good" : "plain"}`,
      el("header", el("h2", "No incident"), status && statusBadge(status)),
      el("p.summary",
         worlds.length === 0 ? "No ranks were found to watch." :
                               `${count(seen, "rank")} watched.`,
         unseen > 0 && ` ${count(unseen, "rank")} could not be seen.`));
}
