// The activity picture, with a cursor for the pointer and the keyboard, and a
// line that says in words what lies under it.
import {el, patch} from "../base/dom.js";
import {rankPhrase} from "../base/sets.js";
import {capital, clockTime} from "../base/words.js";

import {paintScene} from "./paint.js";
import {rateWords, Scene} from "./scene.js";
import {rankState} from "./states.js";

// Columns and rows.
const CURSOR_MOVES = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  PageUp: [0, -10],
  PageDown: [0, 10],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
};
const MOST_MARKS_READ = 2;

function cellWords(scene, {column, row}) {
  const {ranks, states} = scene.chart.rows[row];
  const marks = scene.marks.filter(
      ({time}) => time >= scene.start && scene.cell(time, 0).column === column);

  return [
    clockTime(scene.timeOfColumn(column)),
    el("strong",
       `${capital(rankPhrase(ranks))}: ${rankState(states[column]).words}`),
    ...scene.plots.flatMap(({lines}) => lines)
        .map(
            ({name, values, unit}) =>
                `${name} ${rateWords(values[column], unit)}`),
    ...marks.slice(0, MOST_MARKS_READ).map(({kind,
                                             text}) => `${kind}: ${text}`),
  ].map((words) => [el("span", words), " "]);
}

export class Picture {
  constructor() {
    this.canvas = el("canvas", {
      "tabindex": 0,
      "role": "application",
      "aria-label": "States of the ranks over time. Arrow keys read them out.",
    });
    this.readOut = el("p.read-out");
    this.element = el("div.picture", this.canvas, this.readOut);
    // By its time, so that it stays put when columns are added or merged.
    this.cursor = null;
    this.listen();
  }

  listen() {
    const {canvas} = this;
    const point = (event) =>
        this.moveTo(this.scene.cellAt(event.offsetX, event.offsetY));

    canvas.onpointermove = canvas.onpointerdown = point;
    canvas.onpointerleave = () => canvas.matches(":focus") || this.moveTo(null);
    canvas.onkeydown = (event) => this.press(event);
    canvas.onfocus = () => {
      const row = this.scene.rowCulprits.findIndex(({length}) => length > 0);

      this.readOut.setAttribute("aria-live", "polite");
      this.moveTo(this.cell() ?? this.scene.cell(Infinity, row));
    };
    canvas.onblur = () => {
      this.readOut.removeAttribute("aria-live");
      this.moveTo(null);
    };
    canvas.addEventListener("themechange", () => this.lay());
    // Painting sets the height, which an observer may not do at once.
    new ResizeObserver(() => requestAnimationFrame(() => this.lay()))
        .observe(this.element);
  }

  show(chart, marks, culprits) {
    this.content = [chart, marks, culprits];
    this.lay();
  }

  lay() {
    if (!this.content) return;
    this.scene = new Scene(...this.content, this.element.clientWidth);
    this.draw();
  }

  cell() {
    return this.cursor && this.scene.cell(this.cursor.time, this.cursor.row);
  }

  draw() {
    const cell = this.cell();

    paintScene(this.canvas, this.scene, cell);
    patch(
        this.readOut,
        cell ? cellWords(this.scene, cell) :
               el("span.faint",
                  "Point at the picture, or focus it and use the arrow keys."));
  }

  moveTo(cell) {
    this.cursor = cell &&
        {time: this.scene.timeOfColumn(cell.column + 0.5), row: cell.row};
    this.draw();
  }

  press(event) {
    const move = CURSOR_MOVES[event.key];

    if (!move || !this.cursor || event.altKey || event.ctrlKey || event.metaKey)
      return;
    const {column, row} = this.cell();
    const stride = event.shiftKey ? 10 : 1;

    event.preventDefault();
    this.moveTo(this.scene.cell(
        this.scene.timeOfColumn(column + 0.5 + move[0] * stride),
        row + move[1] * stride));
  }
}
