// The scores, before and after, as bars. One lane's stand upright, in the order in which the boxes
// now rank. Where lanes are compared they lie on the matrices' rows.

import { el, setAttribute, setClasses, setShown, setText } from "./dom.js";
import { counted } from "./format.js";
import { FATES } from "./from-python.js";
import { COLUMN_HEADING } from "./grid.js";
import { isRemoved } from "./replay.js";

const LEAST_BAR = 1.9; // em
const WIDE_BAR = 2.9; // em: space for the whole number
const LEAST_ROW = 1.45; // em
const GLIDE_TIME = 350; // ms

class Bar {
  constructor(lane) {
    const { store } = lane;
    [this.was, this.now, this.name, this.tag] = [el("s"), el("b"), el("b"), el("small")];
    this.node = el(
      "div.bar",
      {
        role: "option",
        onpointerenter: () => store.point(this.box),
        onpointerleave: () => store.point(null),
        onclick: () => store.choose(this.box),
      },
      el("div.track", {}, el("div.before"), el("div.after"), this.was, this.now),
      el("div.name", {}, this.name, this.tag),
    );
  }

  show(lane, rank, slot, { form, track, lying, wide }) {
    const { store, frame, boxes } = lane;
    const [look, fate] = [lane.lookOf(rank), frame.fates[rank]];
    const removed = isRemoved(fate);
    const [before, now] = [lane.inputScore(rank), lane.score(rank)].map(form);
    const [from, to] = [
      lane.share(boxes.score[rank]),
      removed ? 0 : lane.share(frame.scores[rank]),
    ];
    const changed = before !== now;
    const tight = changed && (from - to) * track < 1.25; // for both numbers
    const is = (box) => lane.rankOf(box) === rank;
    const lit = [store.hover, ...(store.pair ?? [])].some(is) || is(store.selected);
    const chosen = store.picking ? store.picks.includes(boxes.row[rank]) : is(store.selected);
    const lengths = `--before:${from.toFixed(3)};--after:${to.toFixed(3)}`;
    this.box = lane.boxAt(rank);
    setAttribute(this.node, "id", `bar-${lane.index}-${rank}`);
    setAttribute(this.node, "style", `--slot:${slot};--look:var(--${look});${lengths}`);
    setClasses(this.node, `bar ${look}`, { removed, lit, turn: rank === frame.subject });
    setAttribute(this.node, "aria-selected", chosen);
    setAttribute(this.node, "aria-posinset", slot + 1);
    setAttribute(this.node, "aria-label", `${lane.summaryOf(rank)}, ${FATES[fate].text}`);
    setAttribute(this.node, "title", this.node.getAttribute("aria-label"));
    const both = changed && !tight && !lying;
    setText(this.was, removed && !changed ? before : both ? before : "");
    setText(this.now, changed || !removed ? now : "");
    const symbol = look === "waiting" ? "" : store.theme.fates[look].symbol;
    setText(this.name, lying ? "" : boxes.name[rank]);
    setAttribute(this.name, "data-symbol", symbol);
    const { name, number } = lane.classOf(rank);
    const cue = store.theme.series(number);
    const spelt = wide && name.length <= wide * 1.7;
    setText(this.tag, lying ? lane.nameOf(rank) : !lane.mixed ? "" : spelt ? name : cue.symbol);
    setAttribute(this.tag, "style", spelt || lying ? null : `color:${cue.colour}`);
  }
}

export class Scores {
  width = 40; // em
  height = 10;
  bars = new Map(); // by row and class, so that a box keeps its bar when it is ranked anew

  constructor(lane, lying) {
    Object.assign(this, { lane, lying });
    this.floor = el("div.floor", { "aria-hidden": true });
    this.list = el("div.bars", {
      role: "listbox",
      tabindex: 0,
      "aria-label": "Scores. The up and down keys go through the boxes, and Enter chooses one.",
      "aria-multiselectable": lane.store.view.many,
    });
    [this.note, this.summary] = [el("span.note"), el("span.summary")];
    const heading = el("div.heading", {}, el("strong", {}, "Scores"));
    if (!lying) heading.append(this.note, this.summary);
    this.plot = el("div.plot", {}, this.floor, this.list);
    const spec = `div.panel.scores.${lying ? "lying" : "standing"}`;
    this.node = el(spec, { "data-testid": "nms-scores" }, heading, this.plot);
    new ResizeObserver(([{ contentRect }]) => {
      const em = parseFloat(getComputedStyle(this.node).fontSize) || 14;
      [this.width, this.height] = [contentRect.width / em, contentRect.height / em];
      // With a size of their own, the bars are spared the trial layouts of the flexboxes around them.
      this.list.style.cssText = `width:${contentRect.width}px;height:${contentRect.height}px`;
      lane.store.screen?.paintSoon();
    }).observe(this.plot);
  }

  get capacity() {
    const rows = (this.height - COLUMN_HEADING) / LEAST_ROW;
    return Math.max(4, Math.floor(this.lying ? rows : this.width / LEAST_BAR));
  }

  get listed() {
    const { all, few, ranks } = this.lane.listing;
    if (this.lying) return ranks;
    return all.length <= this.capacity ? all : few.slice(0, this.capacity);
  }

  barOf(rank) {
    return this.bars.get(JSON.stringify(this.lane.boxAt(rank)));
  }

  /** `pitch` is the height of a row, where the bars lie. */
  paint(pitch) {
    const { lane, list, lying, listed } = this;
    const each = this.width / listed.length;
    const wide = (lying || each >= WIDE_BAR) && each;
    const form = ({ text, brief }) => {
      if (wide && text.length <= (lying ? 6 : 1.75 * each)) return text;
      return /^0\.\d{2,3}$/.test(text) ? text.slice(1) : brief; // .998 is not 1.0
    };
    const track = this.height - (lane.mixed ? 3.6 : 2.7); // em, less the numbers and the names

    const before = this.bars;
    this.bars = new Map();
    listed.forEach((rank, slot) => {
      if (rank < 0) return;
      const key = JSON.stringify(lane.boxAt(rank));
      const bar = before.get(key) ?? new Bar(lane);
      if (!before.delete(key)) list.append(bar.node);
      this.bars.set(key, bar);
      bar.show(lane, rank, slot, { form, track, lying, wide });
    });
    for (const bar of before.values()) bar.node.remove();
    setAttribute(this.plot, "style", `--count:${listed.length || 1};--pitch:${pitch ?? 0}em`);
    // Gliding bars would only lag behind a scrubber, a drag or a held key.
    if (lane.frame !== this.frame) {
      this.hurried = performance.now() - this.changedAt < GLIDE_TIME || lane.store.dragging;
      Object.assign(this, { frame: lane.frame, changedAt: performance.now() });
    }
    setClasses(this.plot, "plot", { hurried: this.hurried, narrow: !wide, mixed: lane.mixed });
    setShown(list, this.bars.size);
    const selected = this.barOf(lane.rankOf(lane.store.selected));
    setAttribute(list, "aria-activedescendant", selected?.node.id);

    const threshold = lane.data.scoreThreshold;
    const share = threshold === null ? 0 : lane.share(threshold);
    const hasFloor = share > 0.01 && this.bars.size;
    setShown(this.floor, hasFloor);
    if (hasFloor) setAttribute(this.floor, "style", `--share:${share}`);
    const total = lane.listing.all.length;
    const legend = hasFloor ? "dashes: the score threshold" : "how sure the detector is";
    const note = listed.length < total ? `${listed.length} of ${counted(total)}` : legend;
    setText(this.note, this.width >= 18 + note.length / 2 ? note : "");
    setText(this.summary, lane.summary && `Result: ${lane.summary}`);
  }
}
