// Several runs on one scene, as they are being watched box by box: first no box, then each in
// turn, then the result. A box's position is its place in that order. See disputes.py.

import { clamp } from "./format.js";

const keyOf = ({ row, label }) => `${row} ${label}`;

export class Comparison {
  step = 0;

  constructor(store) {
    this.store = store;
  }

  take(data, closeUp) {
    const [atEnd, current] = [this.data && this.step === this.last, this.data && this.current];
    if (data !== this.data) {
      const keys = data.row.map((row, position) => keyOf({ row, label: data.label[position] }));
      this.positions = new Map(keys.map((key, position) => [key, position]));
      this.disputed = new Set(data.disputed);
      this.firm = new Set(data.disputed.slice(0, data.firm)); // some run keeps these at full strength
    }
    Object.assign(this, { data, size: data.row.length, rows: null });
    const findings = [...data.findings, closeUp].filter(Boolean);
    this.findings = new Map(findings.map((finding) => [finding.position, finding]));
    this.goTo(atEnd ? this.last : current ? this.positionOf(current) + 1 : this.step);
  }

  get last() {
    return this.size + 1;
  }

  goTo(step) {
    this.step = clamp(step, 0, this.last);
  }

  /** The lane that has every box under every class. */
  get lane() {
    return this.store.lanes[this.data.lane];
  }

  get current() {
    return this.boxAt(this.step - 1);
  }

  boxAt(position) {
    const { row, label } = this.data;
    return position in row ? { row: row[position], label: label[position] } : null;
  }

  /** -1 for a box that takes part in no run. */
  positionOf(box) {
    if (!box) return -1;
    const known = box.label === undefined ? this.lane.boxAt(this.lane.rankOf(box)) : box;
    return (known && this.positions.get(keyOf(known))) ?? -1;
  }

  nameAt(position) {
    return this.lane.nameOf(this.lane.exactRank(this.boxAt(position)));
  }

  hasReached(box) {
    return this.positionOf(box) < this.step;
  }

  get hasReachedDispute() {
    const { disputed, rescored } = this.data;
    return this.store.together
      ? this.step > (disputed[0] ?? rescored[0] ?? this.size)
      : this.store.atEnd;
  }

  /** Whether to mark a box as disputed. A lesson does so only once its steps have come to it. */
  marksDisputed(position) {
    const { view, together } = this.store;
    const told = view.layout === "full" || (together ? position < this.step : this.store.atEnd);
    return told && this.disputed.has(position);
  }

  /** The box that the viewer attends to, or -1. */
  get attended() {
    const { together, selected } = this.store;
    return together ? (this.current ? this.step - 1 : -1) : this.positionOf(selected);
  }

  /** The shared rows: the box attended to and the disputed ones, each with those that it lost to. */
  get listed() {
    const { attended, store, lane } = this;
    const turns = store.together ? [] : store.lanes.map((each) => each.boxAt(each.frame.subject));
    const wanted = [attended, ...turns.map((box) => this.positionOf(box))];
    const key = [wanted, store.capacity, store.classFilter, store.sourceFilter].join();
    if (this.rows?.key === key) return this.rows.positions;
    const withCauses = (position) => [position, ...(this.findings.get(position)?.causes ?? [])];
    const disputed = this.data.disputed.slice(0, store.capacity);
    const best = [...Array(Math.min(this.size, 340)).keys()];
    const fits = (position) =>
      position >= 0 && lane.passesFilter(lane.rankOf(this.boxAt(position)));
    const byNeed = [
      ...wanted,
      ...disputed.slice(0, 1).flatMap(withCauses),
      ...wanted.flatMap(withCauses),
      ...disputed.slice(0, Math.min(this.firm.size, store.capacity / 2)),
      ...disputed.flatMap(withCauses),
      ...[...wanted, ...disputed].flatMap(withCauses).flatMap(withCauses),
      ...best,
    ];
    const positions = [...new Set(byNeed)].filter(fits).slice(0, store.capacity);
    this.rows = { key, positions: positions.sort((a, b) => a - b) };
    return positions;
  }
}
