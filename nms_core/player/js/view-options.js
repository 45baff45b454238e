// The photo's credit, and the controls for what is in view.

import {
  el,
  iconButton,
  refill,
  setAttribute,
  setShown,
  setText,
  setValue,
  textButton,
} from "./dom.js";
import { counted } from "./format.js";
import { sourceStyle } from "./marks.js";

/** A menu that sets one of the store's values to a number, or to null. */
class Filter {
  constructor(store, name, label, title) {
    Object.assign(this, { store, name });
    const onchange = ({ target: { value } }) => store.set({ [name]: value ? Number(value) : null });
    this.node = el("select", { "aria-label": label, title, onchange });
  }

  /** `choices` are pairs of a number, or "", and a text. */
  show(choices) {
    const option = ([value, text]) => el("option", { value }, text);
    refill(this.node, JSON.stringify(choices), () => choices.map(option));
    setShown(this.node, choices.length > 2);
    setValue(this.node, this.store[this.name] ?? "");
  }
}

export class ViewOptions {
  constructor(store, camera, showKeys) {
    this.store = store;
    const toggle = (name, text, title, more) => [
      name,
      textButton(text, title, () => store.set({ [name]: !store[name], ...more })),
    ];
    this.toggles = Object.fromEntries([
      toggle(
        "focusing",
        "Focus",
        "Show only the best boxes, and the neighbours of the one whose turn it is",
        { camera: null },
      ),
      toggle("showRemoved", "Show removed", "Keep removed boxes on the scene, faintly"),
      toggle("showTruth", "Ground truth", "Draw the objects that are really there"),
    ]);
    this.lanes = new Filter(
      store,
      "pictured",
      "Method on the photo",
      "Whose boxes the photo shows",
    );
    this.classes = new Filter(store, "classFilter", "Class in view", "Show one class only");
    this.sources = new Filter(
      store,
      "sourceFilter",
      "Source in view",
      "Show one model, flip or tile only",
    );
    const zoom = camera && [
      iconButton("plus", "Zoom in", () => camera.move(1.5), "Zoom in (+)"),
      iconButton("minus", "Zoom out", () => camera.move(1 / 1.5), "Zoom out (−)"),
      iconButton(
        "fit",
        "Whole scene",
        () => camera.showAll(),
        "The whole scene, or back to the boxes (0)",
      ),
    ];
    this.credit = camera && el("p.credit", { "data-testid": "nms-credit" });
    const controls = el(
      "div.options",
      {},
      ...[this.lanes, this.classes, this.sources].map(({ node }) => node),
      ...Object.values(this.toggles),
      zoom && el("div.switch", {}, ...zoom),
      iconButton("keys", "Keyboard shortcuts", showKeys),
    );
    this.node = el("div.footer", {}, this.credit, controls);
  }

  paint() {
    const { store, toggles } = this;
    const { lead: lane, theme, lanes } = store;
    const { credit, truth } = store.data.backdrop;
    for (const [name, button] of Object.entries(toggles))
      setAttribute(button, "aria-pressed", store[name]);
    const fitting = store.comparison ? 100 : store.capacity;
    if (!store.dragging)
      setShown(toggles.focusing, lane.boxes.row.length > fitting && !store.annotating);
    setShown(toggles.showRemoved, !store.picking && !store.annotating);
    setShown(toggles.showTruth, truth.length);
    const cue = (number, name) => `${theme.series(number).symbol} ${name}`;
    const classes = [...lane.classes].map(([label, { name, number }]) => [
      label,
      cue(number, name),
    ]);
    const sources = Object.entries(lane.boxes.sources ?? {}).map(([at, name]) => [
      at,
      `${sourceStyle(theme, at).symbol} ${name}`,
    ]);
    this.classes.show([["", "All classes"], ...classes]);
    this.sources.show([["", "All sources"], ...sources]);
    const unchosen = store.together ? "Differences" : store.lead.data.title;
    this.lanes.show([["", unchosen], ...lanes.map(({ index, data }) => [index, data.title])]);
    if (!this.credit) return;
    setText(this.credit, credit);
    setAttribute(this.credit, "style", `--letters:${credit.length}`);
  }
}

/** Says so, when the matrices list only some of the boxes. */
export class ListingNote {
  node = el("p.note.listing-note", { "data-testid": "nms-hidden" });

  constructor(store) {
    this.store = store;
  }

  paint() {
    const { lead: lane, comparison, classFilter, capacity, dragging } = this.store;
    const { ranks, which, focused } = lane.listing;
    const total = comparison?.size ?? lane.boxes.row.length;
    const label = lane.frame.label ?? classFilter;
    const detail = focused
      ? `: ${which}`
      : label === null
        ? ""
        : `: class ${lane.classes.get(label)?.name}`;
    const text = `Showing ${ranks.length} of ${counted(total)}${detail}. The rest still count.`;
    setText(this.node, ranks.length < total ? text : "");
    if (!dragging)
      setShown(this.node, total > capacity || ranks.length < total || lane.boxes.perRow > 1);
  }
}
