// One run as it is being watched. Its boxes come by falling input score, and are known by rank.

import { clamp, figure } from "./format.js";
import { FATE, FATES } from "./from-python.js";
import { ownListing, sharedListing } from "./listing.js";
import { isRemoved, replay, replayByBox } from "./replay.js";

export class Lane {
  step = 0;

  constructor(store, index) {
    Object.assign(this, { store, index });
  }

  take(data) {
    const atEnd = this.data && this.step > 0 && this.step === this.last;
    if (data.boxes !== this.boxes) {
      const { row, classes, score } = data.boxes;
      this.ranksOfRow = Map.groupBy(row.keys(), (rank) => row[rank]);
      this.classes = new Map(classes.map(([id, name], number) => [id, { name, number }]));
      this.scoreRange = [Math.min(0, score.at(-1) ?? 0), Math.max(1, score[0] ?? 1)];
    }
    if (data.run !== this.run) {
      const { fate, score, by, box } = data.run.events;
      this.fatesSeen = new Set([FATE.WAITING, ...fate]);
      this.rescores = score.some((value, at) => value !== null && by[at] !== box[at]);
      this.duplicates = new Set(data.run.duplicates?.ranks);
      this.kept = new Set(data.run.kept);
    }
    Object.assign(this, { data, boxes: data.boxes, run: data.run, frames: new Map() });
    this.goTo(atEnd ? this.last : this.step);
  }

  get last() {
    return this.run.steps.stage.length - 1;
  }

  get mixed() {
    return this.classes.size > 1;
  }

  /** A lesson keeps the result to itself until the last step. */
  get summary() {
    return this.store.view.layout === "full" || this.frame.atEnd ? this.run.summary : "";
  }

  get frame() {
    const { comparison, together } = this.store;
    const key = together ? `box ${comparison.step}` : this.step;
    if (!this.frames.has(key)) {
      const rank = together ? this.exactRank(comparison.current) : -1;
      const reached = (each) => comparison.hasReached(this.boxAt(each));
      const frame = together
        ? replayByBox(this.data, rank, reached, comparison.step === comparison.last)
        : replay(this.data, this.step);
      this.frames = new Map([[key, frame]]);
    }
    return this.frames.get(key);
  }

  goTo(step) {
    this.step = clamp(step, 0, this.last);
  }

  /** A box as all lanes know it. */
  boxAt(rank) {
    return rank >= 0 ? { row: this.boxes.row[rank], label: this.boxes.label[rank] } : null;
  }

  /** -1 unless the row enters this run under that class. */
  exactRank(box) {
    const ranks = this.ranksOfRow.get(box?.row);
    return ranks?.find((rank) => this.boxes.label[rank] === box.label) ?? -1;
  }

  /** Under that class if possible, and else under its best. */
  rankOf(box) {
    const exact = this.exactRank(box);
    return exact >= 0 ? exact : (this.ranksOfRow.get(box?.row)?.[0] ?? -1);
  }

  cornersOf(row) {
    return this.boxes.box[this.rankOf({ row })];
  }

  labelOf(box) {
    return this.boxes.label[this.rankOf(box)];
  }

  classOf(rank) {
    return this.classes.get(this.boxes.label[rank]);
  }

  nameOf(rank) {
    const name = this.boxes.name[rank];
    return this.boxes.perRow > 1 ? `${name}·${this.classOf(rank).name}` : name;
  }

  /** The model, flip or tile that a box came from, as { name, number }; or null. */
  sourceOf(rank) {
    const number = this.boxes.source?.[rank];
    return number === undefined ? null : { name: this.boxes.sources[number], number };
  }

  outlineOf(rank) {
    return this.boxes.corners?.[rank] ?? this.boxes.box[rank];
  }

  inputScore(rank) {
    return figure(this.boxes.printed, rank);
  }

  score(rank, frame = this.frame) {
    const at = frame.scoredAt[rank];
    return at < 0 ? this.inputScore(rank) : figure(this.run.events.printed, at);
  }

  /** A score as a share of the whole range, which is 0 to 1 unless some score lies outside. */
  share(score) {
    const [least, most] = this.scoreRange;
    return clamp((score - least) / (most - least), 0, 1);
  }

  /** The palette's name for how a box stands: its fate, unless this step says more. */
  lookOf(rank, frame = this.frame) {
    const { fates, subject, touched, scores } = frame;
    const fate = fates[rank];
    if (rank === subject && !isRemoved(fate) && !this.store.together) return "sentinel";
    const lowered = scores[rank] < this.boxes.score[rank];
    if (fate === FATE.KEPT && this.duplicates.has(rank)) return "decayed";
    return fate === FATE.WAITING && lowered && touched.has(rank) ? "decayed" : FATES[fate].style;
  }

  /** As in "B, dog, 0.80 → 0.36". */
  summaryOf(rank) {
    const [before, now] = [this.inputScore(rank).text, this.score(rank).text];
    const source = this.sourceOf(rank);
    const pieces = [
      this.boxes.name[rank],
      this.mixed && this.classOf(rank).name,
      source && `from ${source.name}`,
      before === now ? now : `${before} → ${now}`,
    ];
    return pieces.filter(Boolean).join(", ");
  }

  reasonFor(rank) {
    const { reasons, closeUp } = this.data;
    return reasons?.[rank] ?? (closeUp?.rank === rank ? closeUp.reason : "");
  }

  /** The box whose neighbourhood is in focus, or -1. */
  get centre() {
    const selected = this.store.followsSelection ? this.rankOf(this.store.selected) : -1;
    return selected >= 0 ? selected : this.frame.subject;
  }

  /** What to ask Python for, where the scene is too large for it to have sent everything. */
  get ask() {
    const { data, store } = this;
    const partial = data.overlaps?.partial ?? true; // of many boxes, there may be only a close-up
    if ((partial || (store.together && !data.reasons)) && this.centre >= 0) return this.centre;
    return data.reasons ? -1 : this.rankOf(store.selected);
  }

  passesFilter(rank) {
    const { classFilter, sourceFilter } = this.store;
    const { label, source } = this.boxes;
    return (
      (classFilter === null || label[rank] === classFilter) &&
      (sourceFilter === null || source[rank] === sourceFilter)
    );
  }

  /** Which boxes the panels list in this step. */
  get listing() {
    const { frame, centre, store } = this;
    const { classFilter, sourceFilter, focusing, capacity, comparison } = store;
    const shared = comparison?.listed;
    const key = [centre, capacity, classFilter, sourceFilter, focusing, shared].join();
    if (frame.listing?.key !== key) {
      frame.listing = { key, ...(shared ? sharedListing(this, shared) : ownListing(this)) };
    }
    return frame.listing;
  }
}
