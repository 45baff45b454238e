// The cells of the two matrices for the boxes that are listed, looked up in what Python sent.

import { ONE, ZERO, figure } from "./format.js";
import { coveredBy } from "./listing.js";
import { SLIGHT_WEIGHT, sitsOut } from "./replay.js";

export class Cells {
  static of(lane) {
    return (lane.listing.cells ??= new Cells(lane));
  }

  constructor(lane) {
    const { ranks, sent } = lane.listing;
    const { overlaps, decay } = sent;
    Object.assign(this, { lane, frame: lane.frame, ranks, overlaps, decay, size: ranks.length });
    this.covered = coveredBy(overlaps);
    this.slots = new Int32Array(lane.boxes.row.length).fill(-1);
    ranks.forEach((rank, slot) => rank >= 0 && (this.slots[rank] = slot));

    this.pairs = new Int32Array(this.size ** 2).fill(-1); // indices in `overlaps`
    overlaps.first.forEach((first, at) => {
      const key = this.keyOf(first, overlaps.second[at]);
      if (key >= 0) this.pairs[key] = this.pairs[this.keyOf(overlaps.second[at], first)] = at;
    });
    this.written = new Map(); // indices in `decay`, so far
    this.coming = new Map(); // and by the end
    decay.step.forEach((step, at) => {
      const key = this.keyOf(decay.by[at], decay.box[at]);
      if (key < 0) return;
      this.coming.set(key, at);
      if (step <= this.frame.step) this.written.set(key, at);
    });
  }

  keyOf(rowRank, columnRank) {
    const [row, column] = [this.slots[rowRank], this.slots[columnRank]];
    return row >= 0 && column >= 0 ? row * this.size + column : -1;
  }

  /** In a large scene, a box's cells come a moment after it is listed. */
  knows(one, other) {
    return this.covered.has(one) && this.covered.has(other);
  }

  /** Whether the method keeps these two apart for their classes. */
  apart(one, other) {
    const { data, boxes } = this.lane;
    return data.classAware && boxes.label[one] !== boxes.label[other];
  }

  /** Whether a cell lies above the diagonal, between boxes that both take part. */
  inTriangle(one, other) {
    return one < other && !sitsOut(this.frame, one) && !sitsOut(this.frame, other);
  }

  /** The overlap, or null where it was left out because it cannot matter. */
  overlap(one, other) {
    if (one === other) return this.lane.boxes.area[one] > 0 ? ONE : ZERO;
    const at = this.pairs[this.keyOf(one, other)];
    if (at >= 0) return figure(this.overlaps.overlap, at);
    return this.overlaps.byClass && this.apart(one, other) ? null : ZERO;
  }

  /** The weight that a row has put on a column, or null if it has put none. See trace.Decay. */
  weight(row, column) {
    if (row === column || !this.frame.reached(column)) return null;
    const at = this.written.get(this.keyOf(row, column));
    if (at !== undefined) return figure(this.decay.weight, at);
    const { opens, closes, groups, rowSteps, columnSteps, weight } = this.lane.run.blanks;
    const meet = groups[row] === groups[column] && opens[row] < closes[column];
    const due = Math.max(rowSteps[row], columnSteps[column]) <= this.frame.step;
    return meet && due ? figure(weight, row) : null;
  }

  /** The weight that will stand in a cell by the end, where boxes touch. */
  comingWeight(row, column) {
    const at = this.coming.get(this.keyOf(row, column));
    return at === undefined ? null : figure(this.decay.weight, at);
  }

  /** Whether this step acts on a cell. */
  isActedOn(row, column) {
    const at = this.frame.touched.get(column);
    const { by, weight } = this.lane.run.events;
    if (at === undefined || by[at] !== row) return false;
    const { value } = figure(weight, at);
    return value !== null && (value < SLIGHT_WEIGHT || !this.lane.rescores);
  }
}
