// What happened to a job, as marks for its timeline.
import {rankPhrase} from "../base/sets.js";
import {baseName, bytes, count, duration, spaced} from "../base/words.js";

export const MARK_GLYPHS = {
  incident: "▼",
  checkpoint: "◆",
  death: "✕"
};

export function checkpointWords(set) {
  return `${baseName(set.pattern ?? set.path ?? "")}, ` +
      `${count(set.files, "file")}, ${bytes(set.bytes)}`;
}

function checkpointMark(set) {
  const length =
      set.seconds < 10 ? `${set.seconds.toFixed(2)} s` : duration(set.seconds);
  return {
    kind: "checkpoint",
    time: Date.parse(set.ended),
    world: set.world,
    text: `${checkpointWords(set)} in ${length}`,
  };
}

function deathMark(event) {
  const how = event.signal ??
      (event.exit_code ? `exit ${event.exit_code}` : event.cause);
  return {
    kind: "death",
    time: Date.parse(event.time),
    world: event.world,
    text: rankPhrase(event.ranks) + (event.node ? ` on ${event.node}` : "") +
        (how ? ` (${how})` : ""),
  };
}

function incidentMark(incident) {
  return {
    kind: "incident",
    time: Date.parse(incident.detected),
    from: Date.parse(incident.began ?? incident.detected),
    until: incident.resolved ? Date.parse(incident.resolved) : Infinity,
    world: incident.world,
    text: `${spaced(incident.kind)} (${incident.certainty})`,
  };
}

// Oldest first. Times are in milliseconds.
export function marksOf({checkpoints = [], timeline = [], incidents}) {
  return [
    ...checkpoints.map(checkpointMark),
    ...timeline.filter(({event}) => event === "death").map(deathMark),
    ...incidents.map(incidentMark),
  ].filter(({time}) => !isNaN(time))
      .sort((a, b) => a.time - b.time);
}
