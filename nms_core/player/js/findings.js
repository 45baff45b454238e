// Where several lanes disagree: the sentence about the box whose step it is, and the disputed boxes.

import { Reserved, el, iconButton, refill, setAttribute, setShown, setText } from "./dom.js";
import { counted } from "./format.js";
import { setSentence } from "./narration.js";

const MOST_AT_ONCE = 8;

/** Python's reason for a box. In a large scene the lanes' bars speak for it until that has come. */
function reasonAt(comparison, position) {
  return comparison.findings.get(position)?.reason ?? `${comparison.nameAt(position)} …`;
}

export function comparisonSentence(comparison) {
  const { step, last, data } = comparison;
  return step === 0 ? data.opening : step === last ? data.ending : reasonAt(comparison, step - 1);
}

export class BoxNarration {
  constructor(store) {
    this.store = store;
    this.stage = el("strong.stage");
    this.sentence = el("span.sentence", { "data-testid": "nms-sentence" });
    this.space = new Reserved("div.narration", el("p", {}, this.stage, this.sentence));
    this.node = this.space.node;
  }

  paint() {
    const { comparison, together, dragging, data } = this.store;
    const { step, last, current } = comparison;
    setShown(this.node, together);
    if (!together) return;
    if (!dragging && this.sized !== comparison.findings) {
      const texts = [0, last].map((each) =>
        comparisonSentence({ ...comparison, step: each, last }),
      );
      for (const { reason } of comparison.findings.values()) texts.push(`Box AA ${reason}`);
      this.space.fit([data.epoch, data.lanes.length].join(), texts);
      this.sized = comparison.findings;
    }
    setText(
      this.stage,
      current ? `Box ${comparison.nameAt(step - 1)}` : step ? "Result" : "Before",
    );
    setSentence(this.sentence, comparisonSentence(comparison));
  }
}

/** As many of the disputed boxes as fit, each with its reason, and buttons to reach the others. */
export class Disputes {
  first = 0;

  constructor(store) {
    this.store = store;
    [this.title, this.count] = [el("strong"), el("span.note")];
    const turn = (name, label, by) => iconButton(name, label, () => this.turn(by));
    this.buttons = [
      turn("back", "Previous disputed box", -1),
      turn("next", "Next disputed box", 1),
    ];
    this.list = el("ul");
    const heading = el("div.heading", {}, this.title, this.count, ...this.buttons);
    this.holder = el("div.dispute-list", {}, this.list);
    this.node = el("div.panel.disputes", { "data-testid": "nms-disputes" }, heading, this.holder);
    new ResizeObserver(() => requestAnimationFrame(() => this.trim())).observe(this.holder);
  }

  /** Those that some keep and some do not; or, if there are none, those whose scores differ. */
  get positions() {
    const { disputed, rescored } = this.store.comparison.data;
    return disputed.length ? disputed : rescored;
  }

  turn(by) {
    const { positions } = this;
    const { attended } = this.store.comparison;
    const at = positions.indexOf(attended);
    const next = positions.at(at < 0 ? Math.min(by, 0) : (at + by) % positions.length);
    this.store.choose(this.store.comparison.boxAt(next));
  }

  item(position) {
    const { store } = this;
    const { comparison } = store;
    const [box, name, reason] = [comparison.boxAt(position), comparison.nameAt(position), el("p")];
    setSentence(reason, reasonAt(comparison, position));
    const label = `Go to the step of ${name}`;
    const onclick = () => store.choose(box);
    return el(
      "li",
      { onpointerenter: () => store.point(box), onpointerleave: () => store.point(null) },
      el(
        comparison.firm.has(position) ? "button.firm" : "button",
        { type: "button", "aria-label": label, title: label, onclick },
        name,
      ),
      reason,
    );
  }

  /** The first is always shown whole; the rest only if there is space. */
  trim() {
    const items = [...this.list.children];
    for (const item of items) setShown(item, true);
    this.holder.style.minHeight = `${items[0]?.offsetHeight ?? 0}px`;
    const limit = this.holder.offsetHeight;
    const over = items.slice(1).filter((item) => item.offsetTop + item.offsetHeight > limit);
    for (const item of over) setShown(item, false);
    const [shown, total] = [items.length - over.length, this.total];
    const range = shown > 1 ? `${this.first + 1}–${this.first + shown}` : this.first + 1;
    setText(this.count, shown < total ? `${range} of ${counted(total)}` : "");
  }

  paint() {
    const { comparison } = this.store;
    const { positions } = this;
    const { attended, findings, data } = comparison;
    // A lesson shows a dispute only once its steps have come to it.
    const withheld = this.store.view.layout !== "full" && !comparison.hasReachedDispute;
    this.node.classList.toggle("away", withheld);
    const at = positions.indexOf(attended);
    const listed = at >= 0 && this.list.children[at - this.first]?.hidden === false;
    if (!listed) this.first = Math.max(at, 0);
    const wanted = positions.slice(this.first, this.first + MOST_AT_ONCE);
    const shown = wanted.filter((position, index) => !index || findings.has(position));
    this.total = positions.length;
    setText(this.title, data.summary);
    for (const button of this.buttons) setShown(button, positions.length > 1);
    const key = shown.map((position) => reasonAt(comparison, position)).join() + positions.length;
    refill(this.list, key, () => shown.map((position) => this.item(position)));
    shown.forEach((position, index) =>
      setAttribute(this.list.children[index], "aria-current", position === attended || null),
    );
    if (this.trimmed && key !== this.trimmed) this.trim(); // the first time, the observer does
    this.trimmed = key;
  }
}
