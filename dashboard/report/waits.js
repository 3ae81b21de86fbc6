// Who waits for whom, where the probe shows it.
import {el} from "../base/dom.js";
import {panel, table} from "../base/parts.js";
import {rankPhrase} from "../base/sets.js";

const WAIT_SHAPES = {
  cycle: "The ranks wait for each other in a cycle.",
  chain: "The waits form a chain.",
  mismatch: "The ranks disagree about one collective.",
  crossed: "The ranks wait in collectives that block each other.",
  stall: "All ranks have joined the collective.",
};

function operationWords({operation, call, peer, tag, communicator, sequence}) {
  const other = peer === null ? "any rank" : `rank ${peer}`;
  const what = operation === "collective" ?
      `${call}${sequence ? ` #${sequence}` : ""}` :
                           `${call} ${operation === "send" ? "to" : "from"                     } ${other}, ` +
          (tag === null ? "any tag" : `tag ${tag}`);

  return el("code", what, communicator && ` on ${communicator}`);
}

function pathTable(path) {
  return table(
      "Waits",
      [
        ["Rank", ({rank}) => rank, ".number"],
        ["Is in", operationWords],
        ["Waits for", ({waits_for}) => waits_for, ".number"],
      ],
      path);
}

function collectiveTable(collectives) {
  return table(
      "Collectives",
      [
        [
          "Collective",
          (each) => operationWords({...each, operation: "collective"})
        ],
        ["Waiting", (each) => rankPhrase(each.waiting_ranks)],
        ["Missing", (each) => rankPhrase(each.missing_ranks)],
      ],
      collectives);
}

function mismatchTable({sequence, communicator, versions}) {
  return table(
      "Mismatch",
      [
        [
          `Collective #${sequence} on ${communicator}`,
          ({call}) => el("code", call)
        ],
        ["Root", ({root}) => root, ".number"],
        ["Called by", ({ranks}) => rankPhrase(ranks)],
      ],
      versions);
}

function nearMissLine({send, receive}) {
  return el(
      "p", `A near miss: rank ${send.rank} called `, operationWords(send),
      `, and rank ${receive.rank} `, operationWords(receive), ".");
}

export function waitsPanel({waits}) {
  return waits &&
      panel("Who waits for whom",
            el("p", WAIT_SHAPES[waits.shape], " ",
               el("span.faint", waits.proved ? "(proved)" : "(not proved)")),
            waits.path.length > 0 && pathTable(waits.path),
            waits.collectives.length > 0 && collectiveTable(waits.collectives),
            waits.mismatch && mismatchTable(waits.mismatch),
            waits.near_miss && nearMissLine(waits.near_miss));
}
