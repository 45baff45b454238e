// One run as it is being watched: its step, and which of its boxes there is room to show.

import { clamp } from "./format.js";
import { FATE, FATES } from "./from-python.js";
import { isRemoved, replay, sitsOut, upTo } from "./replay.js";

const MOST_IN_OVERVIEW = 340;
const MOST_IN_FOCUS = 12;

export class Lane {
  step = 0;
  room = 20; // how many boxes a matrix can print values for

  constructor(store, index) {
    Object.assign(this, { store, index });
  }

  take(data) {
    const atEnd = this.data && this.step > 0 && this.step === this.last;
    if (data.boxes !== this.boxes) {
      const { row, label, classes, score } = data.boxes;
      this.placesOfRow = Map.groupBy(row.keys(), (place) => row[place]);
      for (const places of this.placesOfRow.values()) places.sort((a, b) => score[b] - score[a]);
      this.classes = new Map(classes.map(([id, name], number) => [id, { name, number }]));
      this.classOf = (place) => this.classes.get(label[place]);
    }
    if (data.run !== this.run) {
      const { fate, score, by, box } = data.run.events;
      this.fatesSeen = new Set([FATE.WAITING, ...fate]);
      this.rescores = score.some((value, at) => value !== null && by[at] !== box[at]);
    }
    Object.assign(this, { data, boxes: data.boxes, run: data.run, cached: null });
    this.goTo(atEnd ? this.last : this.step);
  }

  get last() {
    return this.run.steps.stage.length - 1;
  }

  get mixed() {
    return this.classes.size > 1;
  }

  get frame() {
    if (this.cached?.step !== this.step) this.cached = replay(this.data, this.step);
    return this.cached;
  }

  goTo(step) {
    this.step = clamp(step, 0, this.last);
  }

  /** A box as all lanes know it. */
  boxAt(place) {
    return place >= 0 ? { row: this.boxes.row[place], label: this.boxes.label[place] } : null;
  }

  placeOf(box) {
    const places = this.placesOfRow.get(box?.row) ?? [-1];
    return places.find((place) => this.boxes.label[place] === box?.label) ?? places[0];
  }

  cornersOf(row) {
    return this.boxes.corners[this.placeOf({ row })];
  }

  labelOf(box) {
    return this.boxes.label[this.placeOf(box)];
  }

  nameOf(place) {
    const name = this.boxes.name[place];
    return this.boxes.perRow > 1 ? `${name}·${this.classOf(place).name}` : name;
  }

  /** The palette's name for how a box stands: its fate, unless this step says more. */
  lookOf(place) {
    const { fates, subject, touched, scores } = this.frame;
    if (place === subject && !isRemoved(fates[place])) return "sentinel";
    const lowered = touched.has(place) && scores[place] < this.boxes.score[place];
    return lowered && fates[place] === FATE.WAITING ? "decayed" : FATES[fates[place]].style;
  }

  reasonFor(place) {
    const { reasons, closeUp } = this.data;
    return reasons?.[place] ?? (closeUp?.place === place ? closeUp.reason : "");
  }

  /** The box whose neighbourhood is in focus, or -1. */
  get centre() {
    const selected = this.store.followsSelection ? this.placeOf(this.store.selected) : -1;
    return selected >= 0 ? selected : this.frame.subject;
  }

  /** What to ask Python for, where the scene is too large for it to have sent everything. */
  get ask() {
    if (this.data.overlaps.partial && this.centre >= 0) return this.centre;
    return this.data.reasons ? -1 : this.placeOf(this.store.selected);
  }

  passesFilter(place) {
    const { classFilter } = this.store;
    return classFilter === null || this.boxes.label[place] === classFilter;
  }

  /** Which boxes the panels list: `all` that count in this step, `few` in focus, and the matrices'. */
  get listing() {
    const { frame, centre, room } = this;
    const { classFilter, focusing } = this.store;
    const key = [centre, room, classFilter, focusing].join();
    if (frame.listing?.key !== key) frame.listing = { key, ...this.list() };
    return frame.listing;
  }

  list() {
    const { frame, centre, room, data } = this;
    const inTurn = (place) => frame.label === null || this.boxes.label[place] === frame.label;
    let all = frame.order.filter((place) => this.passesFilter(place) && inTurn(place));
    if (all.length > room) all = all.filter((place) => !sitsOut(frame, place));
    const closeUp = data.overlaps.partial && this.store.focusing && data.closeUp?.place === centre;
    const { overlaps, weights } = closeUp ? data.closeUp : data;
    const covered = (overlaps.coveredSet ??= new Set(overlaps.covered));
    const known = all.filter((place) => covered.has(place));
    const crowded = all.length > room || known.length < all.length;
    const around = crowded && all.includes(centre) ? centre : -1;
    const atEnd = crowded && around < 0 && this.step === this.last && this.step > 0;
    let [few, which] = [known, "the first"];
    if (around >= 0 && !covered.has(around)) {
      [few, which] = [[around], `${this.nameOf(around)} alone`]; // until its close-up has come
    } else if (around >= 0) {
      [few, which] = [
        this.neighbours(around, known, overlaps),
        `${this.nameOf(around)} and its neighbours`,
      ];
    } else if (atEnd) {
      const kept = known.filter((place) => frame.fates[place] === FATE.KEPT);
      const chosen = new Set(
        [...new Set([...kept, ...known])].slice(0, Math.min(room, MOST_IN_FOCUS)),
      );
      [few, which] = [known.filter((place) => chosen.has(place)), "kept boxes first"];
    } else if (crowded && this.step > 0 && frame.touched.size) {
      [few, which] = [this.actors(known), "some that this step decides"];
    }
    if (crowded) few = few.slice(0, Math.min(room, MOST_IN_FOCUS));
    const focused = crowded && this.store.focusing;
    let places = focused ? few : known.slice(0, MOST_IN_OVERVIEW);
    // A triangle stays a triangle, even once the scores have been ranked anew.
    const { score } = this.boxes;
    if (frame.stage.region !== "all")
      places = places.toSorted((a, b) => score[b] - score[a] || a - b);
    return { all, few, places, overlaps, weights, around, which, crowded, focused };
  }

  /** The first boxes that this step decides something about, with those that it does so by. */
  actors(known) {
    const { events } = this.run;
    const chosen = new Set();
    for (let at = events.step.indexOf(this.step); events.step[at] === this.step; at++) {
      if (chosen.size < Math.min(this.room, MOST_IN_FOCUS) - 1)
        chosen.add(events.box[at]).add(events.by[at]);
    }
    return known.filter((place) => chosen.has(place));
  }

  /** The centre and those that matter most to it, in the order in which they stand. */
  neighbours(centre, known, { first, second, overlap }) {
    const { frame, boxes, run, data } = this;
    const weights = new Map([[centre, Infinity]]);
    first.forEach((one, at) => {
      if (one !== centre && second[at] !== centre) return;
      const other = one + second[at] - centre;
      const rival = !data.classAware || boxes.label[other] === boxes.label[centre];
      if (rival) weights.set(other, overlap[at] + !isRemoved(frame.fates[other]));
    });
    upTo(run.events, frame.step, (at) => {
      const [box, by] = [run.events.box[at], run.events.by[at]];
      const other = box + by - centre;
      if (box !== centre && by !== centre) return;
      if (weights.has(other)) weights.set(other, weights.get(other) + (box === centre ? 4 : 2));
    });
    const near = known.filter((place) => weights.has(place));
    const ranked = near.toSorted((a, b) => weights.get(b) - weights.get(a));
    const chosen = new Set(ranked.slice(0, Math.min(this.room, MOST_IN_FOCUS)));
    return near.filter((place) => chosen.has(place));
  }
}
