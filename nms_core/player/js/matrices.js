// The IoU matrix and the decay matrix.

import { Cells } from "./cells.js";
import { el, setShown, setText } from "./dom.js";
import { ONE, counted, figure } from "./format.js";
import { Grid } from "./grid.js";
import { SLIGHT_WEIGHT, isRemoved } from "./replay.js";

const MOST_WITH_ZEROS = 8; // boxes: among more, the zeros would bury the other numbers
const SHARED_CELL = 1.35; // em, at least
const NO_FIGURE = { text: "–", brief: "–" };

/** A box's name at the head of a row or a column. */
export function headingFor(lane, rank, axis) {
  const { store, frame } = lane;
  const { theme, hover, pair, selected } = store;
  const removed = isRemoved(frame.fates[rank]);
  const pointed = pair ? pair[Number(axis === "column")] : (hover ?? selected);
  const turn = rank === frame.subject && frame.stage.axis === axis;
  return {
    text: lane.boxes.name[rank],
    colour: removed ? theme.fates[lane.lookOf(rank)].colour : null,
    cue: lane.mixed ? theme.series(lane.classOf(rank).number) : null,
    dim: removed && !frame.touched.has(rank),
    lit: lane.rankOf(pointed) === rank && !(store.together && pointed === selected),
    turn,
  };
}

class Matrix {
  /** `laneOf` gives the lane to show. */
  constructor(store, laneOf, testid) {
    Object.assign(this, { store, laneOf });
    const choose = (row, column) => {
      const named = row < 0 || column < 0 || row === column; // a heading, or a box against itself
      if (named) store.choose(this.lane.boxAt(this.cells.ranks[Math.max(row, column)] ?? -1));
    };
    this.grid = new Grid(store, testid, (...cell) => this.point(...cell), choose);
    [this.title, this.note, this.empty] = [el("strong"), el("span.note"), el("p.empty")];
    this.grid.node.append(this.empty);
    const heading = el("div.heading", {}, this.title, this.note);
    this.node = el("div.panel.matrix", {}, heading, this.grid.node);
  }

  get lane() {
    return this.laneOf();
  }

  /** Whether the column maxima stand in the margins, as they do in the method's own steps. */
  get hasMargins() {
    return this.lane.data.hasColumnMaxima && !this.store.together;
  }

  /** In the longest name. */
  get letters() {
    const { rowCount } = this.lane.boxes;
    return rowCount > 702 ? 3 : rowCount > 26 ? 2 : 1;
  }

  get shape() {
    const { store, hasMargins, letters } = this;
    const { run, mixed } = this.lane;
    const byClass = store.comparison?.lane.boxes.perRow > 1;
    const headingWidth = byClass ? 4.5 : 0.65 + 0.6 * letters + 0.75 * mixed;
    const sided = hasMargins && run.steps.stages.some((stage) => stage.peaks_by_row);
    return {
      headingWidth: Math.max(headingWidth, hasMargins ? 2.1 : 0),
      footer: hasMargins ? null : undefined,
      side: sided ? null : undefined,
    };
  }

  /** How many boxes fit with their values printed. */
  get capacity() {
    const { headingWidth, footer, side } = this.shape;
    const extras = [footer, side].map((title) => Number(title === null));
    const cell = this.store.comparison ? SHARED_CELL + 0.3 * (this.letters - 1) : undefined;
    return Math.min(...this.grid.capacity(headingWidth, ...extras, cell));
  }

  point(row, column) {
    const { lane, store, cells } = this;
    const [one, other] = [row, column].map((slot) => cells.ranks[slot] ?? -1);
    if (one >= 0 && other >= 0 && one !== other) {
      store.point(null, [lane.boxAt(one), lane.boxAt(other)]);
      return cells.knows(one, other) ? this.explain(one, other) : null;
    }
    const rank = Math.max(one, other);
    store.point(lane.boxAt(rank));
    if (rank < 0) return null;
    const inMargin = Math.max(row, column) === cells.size;
    return [lane.summaryOf(rank), inMargin && this.explainMargin(rank, other < 0)];
  }

  explainMargin(rank) {
    const { frame, run, data } = this.lane;
    const at = frame.peaks.get(rank);
    if (at === undefined) return null;
    const from = run.peaks.by[at] < 0 ? "" : `, from ${this.lane.nameOf(run.peaks.by[at])}`;
    return `Its ${data.maximumName} is ${figure(run.peaks.overlap, at).text}${from}.`;
  }

  peakCell(rank) {
    const { frame, run, store } = this.lane;
    if (!frame.peaks.has(rank)) return { fill: store.theme.surface };
    const peak = figure(run.peaks.overlap, frame.peaks.get(rank));
    return { ...peak, ...store.theme.shade("overlap", peak.value) };
  }

  /** An outline for a cell that this step acts on. */
  markOf(one, other) {
    return this.cells.isActedOn(one, other) ? this.store.theme.text : null;
  }

  headings(axis) {
    const { lane } = this;
    const { ranks, names } = lane.listing;
    return ranks.map((rank, slot) => {
      const heading = rank < 0 ? { dim: true } : headingFor(lane, rank, axis);
      if (!names) return heading;
      const { comparison, theme } = this.store;
      const position = comparison.listed[slot];
      const disputed = comparison.marksDisputed(position) && comparison.firm.has(position);
      const text = axis === "row" ? names[slot] : names[slot].split("·")[0];
      const cue = text.includes("·") ? null : heading.cue;
      return { ...heading, text, cue, dim: false, colour: null, badge: disputed && theme.disputed };
    });
  }

  /** `pitch` is the height of a row that other panels share. */
  paint(pitch) {
    const { lane, store } = this;
    const cells = (this.cells = Cells.of(lane));
    const { ranks, size, slots } = cells;
    // While a box is dragged, the scene changes in every frame but this only with each reply.
    const { hover, pair, selected, theme } = store;
    const { width, height, em } = this.grid.surface;
    const inputs = [
      cells,
      hover,
      pair,
      selected,
      theme,
      width,
      height,
      em,
      pitch,
      devicePixelRatio,
    ];
    if (this.painted?.every((input, at) => input === inputs[at])) return;
    this.painted = inputs;
    const { title, note, empty, footer } = this.words();
    const cursor = pair?.map((box) => slots[lane.rankOf(box)]);

    this.grid.draw({
      ...this.shape,
      ...(footer && { footer }),
      ...(lane.frame.stage.peaks_by_row && { side: "comp" }),
      edition: cells,
      square: true,
      pitch,
      label: `${title}, ${size} by ${size}. The arrow keys read out its cells.`,
      rows: this.headings("row"),
      columns: this.headings("column"),
      cursor: cursor?.every((slot) => slot >= 0) && cursor,
      cell: (row, column) => {
        const [one, other] = [ranks[row], ranks[column]];
        if (row === size) return column < size ? this.footerCell(other) : null;
        if (column === size) return this.peakCell(one);
        return cells.knows(one, other)
          ? this.cell(one, other)
          : { fill: theme.surface, faint: true };
      },
    });
    setText(this.title, title);
    setText(this.note, width / em >= 0.55 * (title.length + 0.85 * note.length) ? note : "");
    setText(this.empty, size ? empty : "No boxes to show.");
    setShown(this.empty, this.empty.textContent);
  }
}

export class OverlapMatrix extends Matrix {
  constructor(store, laneOf) {
    super(store, laneOf, "nms-iou-matrix");
  }

  words() {
    const { run, frame, data } = this.lane;
    const title = `${run.measure[0].toUpperCase()}${run.measure.slice(1)} matrix`;
    if (!frame.peaks.size) return { title, note: "how much two boxes overlap", empty: "" };
    return { title, note: `max is the ${data.maximumName}`, empty: "", footer: "max" };
  }

  footerCell(rank) {
    return this.peakCell(rank);
  }

  /** Whether a cell has no part in this step. */
  standsBy(one, other) {
    const { frame } = this.lane;
    const { subject, stage } = frame;
    if (this.store.together || frame.atEnd) return false;
    if (subject >= 0 && stage.axis)
      return (stage.axis === "row" ? one : other) !== subject || this.gone(one) || this.gone(other);
    return this.gone(one);
  }

  gone(rank) {
    const { frame, data } = this.lane;
    return (
      !data.hasColumnMaxima && isRemoved(frame.fates[rank]) && frame.settled[rank] < frame.step
    );
  }

  cell(one, other) {
    const { cells } = this;
    const { frame, store, run } = this.lane;
    const { region } = frame.stage;
    const apart = cells.apart(one, other);
    if (region !== "all" && (!cells.inTriangle(one, other) || (region === "class" && apart))) {
      return { fill: store.theme.surface, faint: true };
    }
    const overlap = cells.overlap(one, other) ?? NO_FIGURE;
    if (one === other) return { ...overlap, fill: store.theme.surface, quiet: true };
    const isPeak = run.peaks.by[frame.peaks.get(other)] === one;
    const showsPeak = isPeak && (!frame.stage.axis || other === frame.subject) && !frame.filled;
    const shared = store.together && store.comparison.data.sameOverlaps;
    return {
      ...overlap,
      ...(!overlap.value && cells.size > MOST_WITH_ZEROS && { brief: "" }),
      ...store.theme.shade("overlap", overlap.value ?? 0),
      faint: this.standsBy(one, other) || (apart && region === "all" && !store.together),
      quiet: !overlap.value,
      mark: showsPeak ? store.theme.text : !shared && this.markOf(one, other),
    };
  }

  explain(one, other) {
    const { cells, lane } = this;
    const { boxes, run } = lane;
    const [first, second] = [lane.nameOf(one), lane.nameOf(other)];
    const at = cells.pairs[cells.keyOf(one, other)];
    const overlap = cells.overlap(one, other);
    const apart = cells.apart(one, other) && "Their classes differ, so neither affects the other.";
    if (at < 0) {
      return [`${first} and ${second}${overlap ? ` do not touch: ${run.measure} = 0` : ""}`, apart];
    }
    const named = `${run.measure}(${first}, ${second})`;
    if (!run.divisor) return [`${named} = ${overlap.text}`, apart];
    const [shared, whole] = [cells.overlaps.shared[at], cells.overlaps.whole[at]].map(counted);
    const areas = [one, other].map((rank) => counted(boxes.area[rank]));
    return [
      `${named} = ${shared} ÷ ${whole} = ${overlap.text}`,
      run.divisor === "smaller"
        ? `Intersection ÷ the smaller of the areas ${areas.join(" and ")}`
        : `Intersection ÷ union. The union is ${areas.join(" + ")} − ${shared}.`,
      apart,
    ];
  }
}

export class DecayMatrix extends Matrix {
  constructor(store, laneOf) {
    super(store, laneOf, "nms-decay-matrix");
  }

  words() {
    const { frame, run } = this.lane;
    const begun = frame.axis || frame.filled || this.cells.written.size;
    const foretold = this.store.view.layout === "full" && this.cells.coming.size;
    const coming = `Fills in as you step.${foretold ? " At each ?, a better box will cut a score." : ""}`;
    const waiting = frame.atEnd ? "No box changes another's score." : coming;
    return {
      title: "Decay matrix",
      note: "weights on the scores",
      empty: begun || run.problem || this.store.comparison ? "" : waiting,
      footer: frame.filled && "min",
    };
  }

  weightCell(weight) {
    const shade = this.store.theme.shade("decay", 1 - (weight.value ?? 1));
    return { ...(weight.text === null ? NO_FIGURE : weight), ...shade, quiet: !(weight.value < 1) };
  }

  footerCell(rank) {
    const { frame, run, store } = this.lane;
    if (rank < 0 || frame.turns[rank] > frame.step) return { fill: store.theme.surface };
    const at = frame.weighedAt[rank];
    return { ...this.weightCell(at < 0 ? ONE : figure(run.events.weight, at)), quiet: false };
  }

  explainMargin(rank, isSide) {
    if (isSide) return super.explainMargin(rank);
    return "Its score is multiplied by the least weight in its column.";
  }

  cell(one, other) {
    const { cells, store } = this;
    const weight = cells.weight(one, other);
    if (weight) return { ...this.weightCell(weight), mark: this.markOf(one, other) };
    // A question mark shows where weights are still to land.
    const coming = store.view.layout === "full" ? cells.comingWeight(one, other)?.value : null;
    if ((coming ?? 1) < SLIGHT_WEIGHT)
      return { ...store.theme.shade("decay", 0.55 * (1 - coming)), faint: true, sign: "?" };
    return { fill: store.theme.surface, faint: one === other };
  }

  explain(one, other) {
    const { cells, lane } = this;
    const { events } = lane.run;
    const [first, second] = [lane.nameOf(one), lane.nameOf(other)];
    const weight = cells.weight(one, other);
    if (!weight) return [`${first} has put no weight on ${second}.`];
    if (weight.text === null) return [`${first} is wholly covered, so it offers no weight.`];
    const isIt = (box, at) => box === other && events.by[at] === one && events.score[at] !== null;
    const at = events.box.findIndex(
      (box, at) => isIt(box, at) && events.step[at] <= lane.frame.step,
    );
    const result = at < 0 ? "" : `, which leaves ${figure(events.printed, at).text}`;
    const overlap = cells.apart(one, other) ? "0" : cells.overlap(one, other).text;
    return [
      `${first} on ${second}: weight ${weight.text}${result}`,
      `${lane.run.measure} ${overlap}; ${lane.data.formula}`,
    ];
  }
}
