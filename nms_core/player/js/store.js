// What the viewer has chosen, shared by every panel of every lane.

import { Comparison } from "./comparison.js";
import { Draft } from "./draft.js";
import { Lane } from "./lane.js";
import { Link } from "./link.js";
import { settlingStep } from "./replay.js";

const STEP_TIME = 1800; // ms at speed 1: long enough to read a sentence

export class Store {
  link = new Link();
  lanes = [];
  comparison = null; // where several lanes could be run
  screen = null; // the <nms-player> that shows this
  byBox = true; // or else each lane goes through its own steps
  pictured = null; // the lane on the photo; with none, it shows where they disagree
  capacity = 16; // how many boxes a matrix can print values for
  playing = false;
  speed = 1;
  tool = "move";
  showRemoved = true;
  showListing = false;
  focusing = true;

  constructor() {
    this.link.onchange = () => this.screen?.paintSoon();
  }

  /** Take a payload. False if there is nothing new to show. */
  take(payload) {
    const [before, draft] = [this.data, this.data && this.draft];
    const data = this.link.receive(payload);
    if (!data) return false;
    const { view } = data;
    Object.assign(this, { data, view });
    this.lanes = data.lanes.map((_, index) => this.lanes[index] ?? new Lane(this, index));
    this.lanes.forEach((lane, index) => lane.take(data.lanes[index]));
    this.comparison = data.comparison ? (this.comparison ?? new Comparison(this)) : null;
    this.comparison?.take(data.comparison, data.finding);

    const methods = ({ lanes }) => lanes.map(({ method }) => method).join();
    const fresh = !before || before.epoch !== data.epoch;
    if (fresh) {
      Object.assign(this, { hover: null, pair: null, camera: null, pictured: null });
      Object.assign(this, { classFilter: null, sourceFilter: null });
    }
    if (fresh || before.view.truth !== view.truth) this.showTruth = view.truth;
    if (fresh || before.view.step !== view.step || before.view.select !== view.select) {
      this.open(view.step, view.select);
    } else if (methods(before) !== methods(data)) {
      if (!this.together)
        this.open(this.lanes.length > 1 || view.layout !== "full" ? view.step : 1);
    } else if (this.selected) {
      const row = this.draft.rowFor(draft.positionOf(this.selected.row));
      this.selected = { ...this.selected, row };
    }
    if (!this.lanes[0].classes.has(this.classFilter)) this.classFilter = null;
    if (!this.lanes[0].boxes.source) this.sourceFilter = null;
    if (!this.lanes[this.pictured]) this.pictured = null;
    return true;
  }

  open(step, row = null) {
    this.pause();
    this.select(row === null ? null : { row });
    if (step === null && row !== null) return this.goToBox({ row });
    for (const each of [...this.lanes, this.comparison ?? []].flat()) {
      each.goTo(step < 0 ? each.last : (step ?? 1) - 1);
    }
  }

  get draft() {
    return new Draft(this.lanes[0].boxes.rowCount, this.link.pending);
  }

  get picking() {
    return this.view.layout === "predict";
  }

  get annotating() {
    return this.view.layout === "annotate";
  }

  get picks() {
    return this.link.state.picks;
  }

  /** A box or a slider is being dragged, so nothing may change its size. */
  get dragging() {
    return !this.link.state.settled;
  }

  get together() {
    return this.byBox && this.comparison !== null;
  }

  /** The photo shows where the lanes disagree. */
  get contrasting() {
    return this.together && this.pictured === null;
  }

  /** The lane whose boxes the photo and the one IoU matrix show. */
  get lead() {
    return this.lanes[this.pictured] ?? this.comparison?.lane ?? this.lanes[0];
  }

  /** What the step buttons move. */
  get timelines() {
    return this.together ? [this.comparison] : this.lanes;
  }

  get step() {
    return Math.max(...this.timelines.map(({ step }) => step));
  }

  get last() {
    return Math.max(...this.timelines.map(({ last }) => last));
  }

  get atEnd() {
    return this.timelines.every(({ step, last }) => step === last);
  }

  set(changes) {
    Object.assign(this, changes);
    this.screen?.paintSoon();
  }

  point(hover, pair = null) {
    if (JSON.stringify([hover, pair]) !== JSON.stringify([this.hover, this.pair])) {
      this.set({ hover, pair });
    }
  }

  goTo(step) {
    for (const timeline of this.timelines) timeline.goTo(step);
    this.afterStep();
  }

  /** Lanes that are apart each move from where they are. */
  advance(by, timelines = this.timelines) {
    const from = this.step;
    for (const timeline of timelines) timeline.goTo(timeline.step + by);
    this.afterStep(this.step === from + 1);
  }

  afterStep(onward = false) {
    if (this.selectedByEdit || this.together) this.select(null);
    this.followsSelection = false;
    if (this.atEnd) this.pause();
    this.screen?.showStep(onward);
  }

  togglePlay() {
    if (this.playing) return this.pause();
    this.set({ playing: true });
    const tick = () => {
      this.timer = setTimeout(tick, STEP_TIME / this.speed);
      if (this.atEnd) this.goTo(0);
      else this.advance(1);
    };
    tick();
  }

  pause() {
    clearTimeout(this.timer);
    if (this.playing) this.set({ playing: false });
  }

  /** A box that is selected only because it was drawn or dragged is let go at the next step. */
  select(box, byEdit = false) {
    this.set({ selected: box, selectedByEdit: byEdit, followsSelection: box !== null });
  }

  /** A click on a box: pick it, or go to the step that settled it. */
  choose(box) {
    if (box && this.picking) return this.pick(box.row);
    this.select(box);
    if (!box) return;
    this.pause();
    this.goToBox(box);
  }

  goToBox(box) {
    const position = this.comparison?.positionOf(box);
    if (position >= 0) this.comparison.goTo(position + 1);
    for (const lane of this.lanes) {
      if (lane.rankOf(box) >= 0) lane.goTo(settlingStep(lane.data, lane.rankOf(box)));
    }
  }

  pick(row) {
    const others = this.view.many ? this.picks.filter((picked) => picked !== row) : [];
    this.link.tell("picks", this.picks.includes(row) ? others : [...others, row]);
    const [lane] = this.lanes;
    const names = this.picks.map((picked) => lane.boxes.name[lane.rankOf({ row: picked })]);
    this.screen.announce(`Picked: ${names.join(", ") || "nothing"}.`);
    this.set({});
  }

  edit(edit, gesture) {
    this.link.edit(edit, gesture);
    this.screen.showPending();
    if (edit.kind !== "set") this.screen.paintSoon(); // a setting changes nothing until the reply
  }
}
