// The panel with a job's activity over time, and the events on its timeline.
import {el, patch} from "../base/dom.js";
import {choices, emptyNote, table} from "../base/parts.js";
import {parseRanks} from "../base/sets.js";
import {count, duration, localTime, number} from "../base/words.js";

import {MARK_GLYPHS, marksOf} from "./marks.js";
import {Picture} from "./picture.js";
import {RANK_STATES} from "./states.js";

const MOST_EVENTS = 200;

function legendOf(chart, marks, hasCulprits) {
  const letters =
      new Set(chart.rows.flatMap(({states}) => [...new Set(states)]));
  const glyph = (kind, sign) => el("li", el(`span.glyph.${kind}`, sign), kind);

  return el(
      "ul.legend", {"aria-label": "Legend"},
      [...RANK_STATES]
          .filter(([letter]) => letters.has(letter))
          .map(
              ([, {name, words}]) =>
                  el("li.state", {"data-state": name}, words)),
      hasCulprits && glyph("culprit", "▸"),
      Object.entries(MARK_GLYPHS)
          .filter(([kind]) => marks.some((mark) => mark.kind === kind))
          .map(([kind, sign]) => glyph(kind, sign)),
      chart.series.written && el("li", el("span.stroke"), "written"),
      chart.series.read &&
          el("li", el("span.stroke.second"), "read (files, pipes, sockets)"));
}

function eventTable(marks) {
  const columns = [
    ["Time", ({time}) => localTime(time), ".tight"],
    [
      "Event", ({kind}) => [el(`span.glyph.${kind}`, MARK_GLYPHS[kind]), kind],
      ".tight"
    ],
    ["What", ({text}) => text],
  ];

  return marks.length > 0 &&
      el("details",
         el("summary", count(marks.length, "event"),
            marks.length > MOST_EVENTS &&
                `, of which the latest ${MOST_EVENTS}`),
         table("Events", columns, marks.slice(-MOST_EVENTS).reverse()));
}

function scaleWords({size}, {rows, step_seconds}) {
  const column =
      step_seconds < 1 ? `${step_seconds} s` : duration(step_seconds);
  const share = Math.ceil(size / rows.length);

  return `${column} a column` +
      (share > 1 ?
           `; a row shows the rarest state of its ${number(share)} ranks` :
           "");
}

export class ActivityPanel {
  constructor() {
    this.head = el("header");
    this.legend = el("div");
    this.picture = new Picture();
    this.foot = el("div");
    this.element =
        el("section.panel.activity", this.head, this.legend,
           this.picture.element, this.foot);
    this.chosenWorld = null;
    this.recent = false;
  }

  // activity and incident may be null.
  show(report, activity, incident) {
    this.marks = marksOf(report);
    this.worlds = (activity?.worlds ?? []).filter(({columns}) => columns > 0);
    this.incident = incident;
    this.draw();
  }

  choose(change) {
    Object.assign(this, change);
    this.draw();
  }

  switches(world) {
    const {recent} = world;

    return [
      choices(
          "World", this.worlds.map((each) => [each.world, each.world]),
          world.world, (chosenWorld) => this.choose({chosenWorld})),
      recent?.columns > 0 &&
          choices(
              "Time",
              [
                [false, "Whole run"],
                [true, `Last ${duration(recent.columns * recent.step_seconds)}`]
              ],
              this.recent, (chosen) => this.choose({recent: chosen})),
    ];
  }

  draw() {
    const named = (name) => this.worlds.find(({world}) => world === name);
    const world = named(this.chosenWorld) ?? named(this.incident?.world) ??
        this.worlds.at(-1);

    this.picture.element.hidden = this.legend.hidden = !world;
    if (!world) {
      patch(this.head, el("h2", "Activity"));
      patch(
          this.foot, emptyNote("No activity was recorded."),
          eventTable(this.marks));
      return;
    }
    const chart =
        this.recent && world.recent?.columns > 0 ? world.recent : world;
    const marks = this.marks.filter(
        (mark) => (mark.world ?? world.world) === world.world);
    const culprits = parseRanks(
        this.incident?.world === world.world && this.incident.culprit_ranks);

    patch(
        this.head, el("h2", "Activity"),
        el("span.faint", scaleWords(world, chart)), this.switches(world));
    this.picture.show(chart, marks, culprits);
    patch(this.legend, legendOf(chart, marks, culprits.length > 0));
    patch(this.foot, eventTable(this.marks));
  }
}
