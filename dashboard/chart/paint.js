// Paints a Scene on a canvas, in the colours of the current theme.
import {parseRanks} from "../base/sets.js";
import {localTime} from "../base/words.js";

import {MARK_GLYPHS} from "./marks.js";
import {rateWords} from "./scene.js";
import {RANK_STATES, rankState} from "./states.js";

const LABEL_HEIGHT = 14;
const STRIPE = 6;

class Painter {
  constructor(canvas, scene) {
    const style = getComputedStyle(canvas);

    canvas.width = Math.round(scene.width * devicePixelRatio);
    canvas.height = Math.round(scene.height * devicePixelRatio);
    this.scene = scene;
    this.colour = (name) => style.getPropertyValue(`--${name}`);
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${style.fontFamily}`;
    this.pen.textBaseline = "middle";
  }

  box(colour, x, y, width, height) {
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillRect(x, y, width, height);
  }

  text(colour, words, x, y, align = "left") {
    this.pen.fillStyle = this.colour(colour);
    this.pen.textAlign = align;
    this.pen.fillText(words, x, y);
  }

  fillOf({name, striped}) {
    if (!striped) return this.colour(name);
    const tile = document.createElement("canvas");
    tile.width = tile.height = STRIPE;
    const pen = tile.getContext("2d");

    pen.fillStyle = this.colour(name);
    pen.fillRect(0, 0, STRIPE, STRIPE);
    pen.fillStyle = this.colour("stripe");
    for (let i = 0; i < STRIPE; i++) pen.fillRect(i, STRIPE - 1 - i, 1, 1);
    return this.pen.createPattern(tile, "repeat");
  }

  states() {
    const {scene, pen} = this;
    const fills = new Map(
        [...RANK_STATES.values()].map((state) => [state, this.fillOf(state)]));
    const height = scene.rowHeight - (scene.rowHeight >= 6 ? 1 : 0);

    scene.chart.rows.forEach(({states}, row) => {
      for (const {0: run, index} of states.matchAll(/(.)\1*/g)) {
        const x = scene.xOfColumn(index);

        pen.fillStyle = fills.get(rankState(run[0]));
        pen.fillRect(
            x, scene.yOfRow(row), scene.xOfColumn(index + run.length) - x,
            height);
      }
    });
  }

  // The culprits' labels come first, and the others where there is room.
  rankLabels() {
    const {scene} = this;
    const {rows} = scene.chart;
    const every = scene.rowHeight >= LABEL_HEIGHT ?
        1 :
        2 ** Math.ceil(Math.log2(2 * LABEL_HEIGHT / scene.rowHeight));
    const taken = [];
    const label = (row, colour, words) => {
      const y = scene.yOfRow(row + 0.5);

      if (taken.some((other) => Math.abs(other - y) < LABEL_HEIGHT - 2)) return;
      taken.push(y);
      this.text(colour, words, scene.left - 12, y, "right");
    };

    scene.rowCulprits.forEach((culprits, row) => {
      if (culprits.length === 0) return;
      this.text("alarm", "▸", scene.left - 3, scene.yOfRow(row + 0.5), "right");
      label(row, "alarm", `rank ${culprits[0][0]}`);
    });
    for (let row = 0; row < rows.length; row += every)
      label(row, "faint", `rank ${parseRanks(rows[row].ranks)[0][0]}`);
  }

  // A level for each column. Unknown values leave a gap.
  line({values}, {top, height, peak}, second) {
    const {scene, pen} = this;
    const outline = new Path2D();

    pen.fillStyle = this.colour("plot-area");
    values.forEach((value, column) => {
      if (value === null) return;
      const [from, to] = [scene.xOfColumn(column), scene.xOfColumn(column + 1)];
      const y = top + height - (peak > 0 ? value / peak * (height - 2) : 0);

      if (!second) pen.fillRect(from, y, to - from, top + height - y);
      if (values[column - 1] === null) outline.moveTo(from, y);
      outline.lineTo(from, y);
      outline.lineTo(to, y);
    });
    pen.strokeStyle = this.colour(second ? "plot-second" : "plot");
    pen.setLineDash(second ? [4, 3] : []);
    pen.lineWidth = 1.25;
    pen.stroke(outline);
    pen.setLineDash([]);
  }

  plot(plot) {
    const {left, right} = this.scene;
    const peak = rateWords(plot.peak, plot.lines[0].unit);

    this.box("line", left, plot.top + plot.height, right - left, 1);
    this.text("text", plot.title, 0, plot.top + 12);
    this.text("faint", peak, 0, plot.top + 27);
    for (const line of plot.lines) this.line(line, plot, line.name === "read");
  }

  axis() {
    const {scene} = this;
    const {times, seconds} = scene.ticks();
    const days = scene.end - scene.start > 86400000;

    for (const time of times) {
      const x = Math.round(scene.xOfTime(time));
      const words =
          localTime(time).slice(days ? 5 : 11, seconds < 60 ? 19 : 16);
      const half = this.pen.measureText(words).width / 2;

      this.box(
          "grid", x, scene.statesEnd, 1, scene.bottom - scene.statesEnd + 4);
      this.text(
          "faint", words, Math.min(x, scene.right - half), scene.bottom + 13,
          "center");
    }
  }

  marks() {
    const {scene} = this;

    for (const {from, until} of scene.marks.filter((mark) => mark.until)) {
      const x = Math.round(scene.xOfTime(from));
      const width = Math.max(1, scene.xOfTime(until) - x);

      this.box("alarm-wash", x, 1, width, scene.top - 4);
      this.box("alarm", x, 1, 1, scene.bottom);
    }
    for (const {kind, time} of scene.marks)
      this.text(
          kind === "checkpoint" ? "text" : "alarm", MARK_GLYPHS[kind],
          Math.min(scene.xOfTime(time), scene.right - 5), 10, "center");
  }

  cursor({column, row}) {
    const {scene, pen} = this;
    const x = scene.xOfColumn(column);
    const width = Math.max(1, scene.xOfColumn(column + 1) - x);

    this.box("cursor", x, 0, width, scene.bottom);
    for (const [colour, lineWidth] of [["panel", 4], ["text", 2]]) {
      pen.strokeStyle = this.colour(colour);
      pen.lineWidth = lineWidth;
      pen.strokeRect(
          x - 1, scene.yOfRow(row) - 1, width + 2, scene.rowHeight + 1);
    }
  }
}

// cell is where the cursor is, or null.
export function paintScene(canvas, scene, cell) {
  const painter = new Painter(canvas, scene);

  painter.axis();
  painter.states();
  painter.rankLabels();
  for (const plot of scene.plots) painter.plot(plot);
  painter.marks();
  if (cell) painter.cursor(cell);
}
