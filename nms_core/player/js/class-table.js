// The box × class table of probabilities, for methods that take the classes in turn.

import { el, setAttribute, setText } from "./dom.js";
import { ONE, ZERO, counted, figure } from "./format.js";
import { FATE, FATES } from "./from-python.js";
import { Grid } from "./grid.js";
import { headingFor } from "./matrices.js";

const MOST_CLASSES = 6;
const TABLE_HEADING_WIDTH = 4.2; // em

export class ClassTable {
  constructor(lane) {
    this.lane = lane;
    const point = (...cell) => {
      const rank = this.rankAt(...cell);
      lane.store.point(lane.boxAt(rank));
      return rank < 0 ? null : [lane.summaryOf(rank), FATES[lane.frame.fates[rank]].text];
    };
    const choose = (...cell) => lane.store.choose(lane.boxAt(this.rankAt(...cell)));
    this.grid = new Grid(lane.store, "nms-class-table", point, choose);
    this.note = el("span.note");
    const heading = el("div.heading", {}, el("strong", {}, "Box × class"), this.note);
    this.node = el("div.panel.table", {}, heading, this.grid.node);
  }

  /** The first row is the objectness. */
  rankAt(row, column) {
    return this.lane.rankOf({ row: this.rows[column], label: this.labels[row - 1] });
  }

  cell(row, column) {
    const { boxes, frame, store } = this.lane;
    const rank = this.rankAt(row, column);
    const fate = frame.fates[rank];
    if (row === 0) {
      const objectness = boxes.objectness ? figure(boxes.printedObjectness, rank) : ONE;
      const mark = fate === FATE.NO_OBJECTNESS && store.theme.text;
      return { ...objectness, fill: store.theme.surface, ink: store.theme.text, mark };
    }
    if (boxes.label[rank] !== this.labels[row - 1]) return { fill: store.theme.surface };
    const zeroed = fate === FATE.SUPPRESSED;
    const score = zeroed ? ZERO : this.lane.score(rank);
    return {
      ...score,
      ...store.theme.shade(zeroed ? "decay" : "overlap", zeroed ? 0.3 : score.value),
      faint: !zeroed && fate > FATE.KEPT,
      mark: zeroed && frame.touched.has(rank) && store.theme.text,
    };
  }

  paint() {
    const { lane } = this;
    // Of many boxes with one class each, those in view are mostly of the same class.
    const mostClasses = lane.boxes.perRow === 1 && lane.boxes.rowCount > 30 ? 2 : MOST_CLASSES;
    setAttribute(this.node, "style", `--rows:${1 + Math.min(lane.classes.size, mostClasses)}`);
    const { boxes, frame, listing, classes } = lane;
    const [mostRows, mostColumns] = this.grid
      .capacity(TABLE_HEADING_WIDTH)
      .map((n) => Math.max(n, 2));
    const fits = lane.ranksOfRow.size <= mostColumns;
    const ranks = listing.crowded && !fits ? listing.few : [...listing.all, ...frame.order];
    this.rows = [...new Set(ranks.map((rank) => boxes.row[rank]))].slice(0, mostColumns);
    const present = this.rows.flatMap((row) => lane.ranksOfRow.get(row).map((p) => boxes.label[p]));
    const labels = [...new Set([frame.label ?? present[0], ...present])].filter((n) =>
      classes.has(n),
    );
    this.labels = labels.slice(0, mostRows - 1).sort((a, b) => a - b);
    const whole = fits && this.labels.length === classes.size;
    const part = `${this.rows.length} of ${counted(boxes.rowCount)} boxes, ${this.labels.length} of ${classes.size} classes`;
    const { width, em } = this.grid.surface;
    const note = whole ? "suppressing sets a probability to 0" : part;
    setText(this.note, width / em >= 7 + note.length / 2 ? note : "");
    const subjectRow = boxes.row[frame.subject];
    const pointedRow = (lane.store.hover ?? lane.store.selected)?.row;
    this.grid.draw({
      label: "Probabilities by box and class. The arrow keys read out its cells.",
      edition: frame,
      headingWidth: TABLE_HEADING_WIDTH,
      rows: [
        { text: "objectness", colour: lane.store.theme.muted },
        ...this.labels.map((label) => ({
          text: classes.get(label).name,
          turn: label === frame.label,
        })),
      ],
      columns: this.rows.map((row) => ({
        ...headingFor(lane, lane.rankOf({ row, label: frame.label }), "column"),
        lit: row === pointedRow,
        turn: row === subjectRow,
      })),
      cell: (row, column) => this.cell(row, column),
    });
  }
}
