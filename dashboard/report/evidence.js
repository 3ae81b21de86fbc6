// The panels with what else is known of an incident: its checkpoint, storage
// and network, and what the site did about it.
import {el} from "../base/dom.js";
import {factList, panel, table} from "../base/parts.js";
import {rankPhrase} from "../base/sets.js";
import {
  bytes,
  count,
  duration,
  localTime,
  number,
  spaced
} from "../base/words.js";
import {checkpointWords} from "../chart/marks.js";

import {waitsPanel} from "./waits.js";

const MOST_FILES = 8;
const OBSTACLES = {
  disk_full: "the disk is full",
  no_inodes: "the disk is out of inodes",
  quota: "the disk quota is used up",
  size_limit: "the file size limit (ulimit -f) is reached",
};
const PARTIAL_COLUMNS = [
  ["Partial file", ({path}) => el("code", path)],
  ["Size", (file) => bytes(file.bytes), ".number"],
  [
    "Writer",
    (file) =>
        rankPhrase(file.ranks) + (file.ranks_inferred ? " (inferred)" : "")
  ],
  ["Still for", (file) => duration(file.still_seconds ?? 0), ".number"],
];
const STALL_COLUMNS = [
  ["Who", ({ranks, node}) => `${rankPhrase(ranks)} on ${node}`],
  [
    "Blocked in",
    (stall) => el("code", stall.system_call ?? "a page fault", " ", stall.file)
  ],
  ["Mount", (stall) => [stall.mount, " ", stall.file_system]],
  ["Storage", ({storage}) => storage],
  ["For", (stall) => duration(stall.blocked_seconds), ".number"],
];
const LINK_COLUMNS = [
  ["Dead link from", ({node, address}) => `${node} (${address})`],
  ["To", (link) => `${link.peer_node ?? "?"} (${link.peer_address})`],
  ["Queued", (link) => bytes(link.queued_bytes), ".number"],
  ["Silent for", (link) => duration(link.silent_seconds), ".number"],
];
const PORT_COLUMNS = [
  ["RDMA port", ({node, port}) => `${node} ${port}`],
  ["Counter", ({counter}) => counter],
  ["Rose by", ({rise}) => number(rise), ".number"],
];
const ACTION_COLUMNS = [
  ["Time", ({time}) => localTime(time), ".tight"],
  ["Outcome", ({outcome}) => spaced(outcome), ".tight"],
  ["Reason", ({reason}) => reason],
];

function checkpointPanel({checkpoint}) {
  if (!checkpoint) return null;
  const {partial, last_complete_set: set, storage_answers: answers} =
      checkpoint;
  const files = checkpoint.partial_files ?? partial.length;
  const complete = set ? `${checkpointWords(set)}, ${localTime(set.ended)}` :
                         checkpoint.last_complete;

  return panel(
      "Checkpoint", factList([
        ["Last complete", complete ?? "none known"],
        [
          "Partial",
          files > 0 ? `${count(files, "file")}, ${
                          bytes(checkpoint.partial_bytes ?? 0)}` :
                      "none"
        ],
        ["Obstacle", OBSTACLES[checkpoint.obstacle]],
        [
          "Storage",
          typeof answers === "boolean" &&
              (answers ? "answers" : "does not answer")
        ],
      ]),
      files > 0 &&
          table("Partial files", PARTIAL_COLUMNS, partial.slice(0, MOST_FILES)),
      files > MOST_FILES &&
          el("p.faint", `And ${count(files - MOST_FILES, "more file")}.`));
}

function storagePanel({io}) {
  return io?.stalls.length > 0 &&
      panel("Blocked file I/O",
            table("Blocked calls", STALL_COLUMNS, io.stalls));
}

function networkPanel({network}) {
  const {dead_links: links = [], port_faults: ports = []} = network ?? {};

  return links.length + ports.length > 0 &&
      panel("Network",
            links.length > 0 && table("Dead links", LINK_COLUMNS, links),
            ports.length > 0 && table("Port faults", PORT_COLUMNS, ports));
}

function actionPanel({actions = []}, {id}) {
  const own = actions.filter(({incident}) => incident === id);
  return own.length > 0 &&
      panel("Actions", table("Actions", ACTION_COLUMNS, own));
}

export function evidencePanels(report, incident) {
  return [
    waitsPanel(incident),
    storagePanel(incident),
    networkPanel(incident),
    checkpointPanel(incident),
    actionPanel(report, incident),
  ];
}
