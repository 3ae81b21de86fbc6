// Where everything in the activity picture lies: the marks, the ranks' states
// and the plots, one below the other on one time axis. Units are CSS pixels.
import {commonRanks, parseRanks} from "../base/sets.js";
import {bytes, roughly} from "../base/words.js";

const GUTTER = 84;
const MARKS_HEIGHT = 22;
const ROW_HEIGHT = 18;
const MOST_STATES_HEIGHT = 256;
const PLOT_HEIGHT = 38;
const GAP = 10;
const AXIS_HEIGHT = 20;
const PLOTS = [
  ["Progress", ["progress"]],
  ["Read, write", ["written", "read"]],
  ["Network", ["network"]],
];
const TICK_SECONDS = [
  1,    2,    5,    10,    15,    30,    60,    120,    300,    600,    900,
  1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800, 604800, 2419200
];
const TICK_SPACING = 96;

export function rateWords(value, unit) {
  if (typeof value !== "number") return "unknown";
  return unit === "bytes/s" ? `${bytes(value)}/s` : `${roughly(value)} ${unit}`;
}

function layPlots(series, top) {
  return PLOTS
      .map(([title, names]) => ({
             title,
             lines: names.filter((name) => series[name])
                        .map((name) => ({name, ...series[name]})),
           }))
      .filter(({lines}) => lines.length > 0)
      .map((plot, i) => ({
             ...plot,
             top: top + GAP + i * (PLOT_HEIGHT + GAP),
             height: PLOT_HEIGHT,
             peak: Math.max(0, ...plot.lines.flatMap(({values}) => values)),
           }));
}

export class Scene {
  // chart is the schema's activity_chart, with a column or more.
  constructor(chart, marks, culprits, width) {
    this.chart = chart;
    this.width = width;
    this.left = GUTTER;
    this.right = Math.max(width - 1, GUTTER + 1);
    this.step = chart.step_seconds * 1000;
    this.start = Date.parse(chart.start);
    this.end = this.start + chart.columns * this.step;
    this.top = MARKS_HEIGHT;
    this.rowHeight = Math.min(
        ROW_HEIGHT, Math.floor(MOST_STATES_HEIGHT / chart.rows.length));
    this.statesEnd = this.top + chart.rows.length * this.rowHeight;
    this.plots = layPlots(chart.series, this.statesEnd);
    this.bottom = this.statesEnd + this.plots.length * (PLOT_HEIGHT + GAP);
    this.height = this.bottom + AXIS_HEIGHT;
    this.marks =
        marks.filter((mark) => (mark.until ?? mark.time) >= this.start);
    this.rowCulprits =
        chart.rows.map(({ranks}) => commonRanks(parseRanks(ranks), culprits));
  }

  // Times past either end lie at that end.
  xOfTime(time) {
    const share = (time - this.start) / (this.end - this.start);
    return this.left +
        Math.min(1, Math.max(0, share)) * (this.right - this.left);
  }

  timeOfColumn(column) {
    return this.start + column * this.step;
  }

  xOfColumn(column) {
    return Math.round(this.xOfTime(this.timeOfColumn(column)));
  }

  yOfRow(row) {
    return this.top + row * this.rowHeight;
  }

  // The nearest cell that exists.
  cell(time, row) {
    const within = (value, size) =>
        Math.max(0, Math.min(size - 1, Math.floor(value)));
    return {
      column: within((time - this.start) / this.step, this.chart.columns),
      row: within(row, this.chart.rows.length),
    };
  }

  cellAt(x, y) {
    const share = (x - this.left) / (this.right - this.left);
    return this.cell(
        this.start + share * (this.end - this.start),
        (y - this.top) / this.rowHeight);
  }

  // Round local times, and the seconds between them.
  ticks() {
    const least = (this.end - this.start) / 1000 * TICK_SPACING /
        (this.right - this.left);
    const seconds = TICK_SECONDS.find((each) => each >= least) ?? least;
    const every = seconds * 1000;
    const zone = new Date(this.start).getTimezoneOffset() * 60000;
    const times = [];

    for (let time = Math.ceil((this.start - zone) / every) * every + zone;
         time <= this.end; time += every)
      times.push(time);
    return {times, seconds};
  }
}
