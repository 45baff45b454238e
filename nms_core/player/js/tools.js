// The strip of controls for editing boxes.

import { Switch, el, iconButton, refill, setAttribute, setText, setValue } from "./dom.js";
import { changeSelected, deleteSelected, duplicateSelected, rewind } from "./edits.js";

const TOOLS = [
  ["move", "Move", "Drag a box to move it, or a handle to resize or turn it (V)", "move"],
  ["draw", "Draw", "Drag anywhere to draw a box, also on top of others (D, or hold Shift)", "draw"],
  ["pan", "Pan", "Drag to slide the view (H)", "pan"],
];
const DRAG_HINTS = {
  move: "Drag a box to move it, or drag elsewhere to draw one.",
  draw: "Drag anywhere to draw a box.",
  pan: "Drag to slide the view.",
};

export class Tools {
  constructor(store) {
    this.store = store;
    this.tool = new Switch("What a drag does", TOOLS, (tool) => store.set({ tool }));
    this.undo = iconButton("undo", "Undo", () => rewind(store, "undo"), "Undo (Ctrl+Z)");
    this.redo = iconButton("redo", "Redo", () => rewind(store, "redo"), "Redo (Ctrl+Y)");

    const number = (kind, label) =>
      el("input", {
        type: "number",
        step: "any",
        "aria-label": label,
        onchange: ({ target: { valueAsNumber: value } }) =>
          Number.isFinite(value) && changeSelected(store, { kind, value }),
      });
    this.score = number("score", "Score of the selected box");
    this.objectness = number("objectness", "Objectness of the selected box");
    this.className = el("input.wide", {
      list: "classes",
      "aria-label": "Class of the selected box",
      onchange: ({ target }) => changeSelected(store, { kind: "class", name: target.value }),
    });
    this.classes = el("datalist", { id: "classes" });
    [this.name, this.hint] = [el("strong"), el("span.note")];
    this.fields = el(
      "div.fields",
      {},
      this.name,
      el("label.numeric", { title: "The detector's score" }, "score", this.score),
      el("label", { title: "Choose a class, or type a new one" }, "class", this.className),
      el(
        "label.numeric",
        { title: "Objectness. Only some methods read it." },
        "obj.",
        this.objectness,
      ),
      iconButton("copy", "Duplicate the box", () => duplicateSelected(store), "Duplicate (Ctrl+D)"),
      iconButton("bin", "Delete the box", () => deleteSelected(store), "Delete (Del)"),
      this.classes,
    );
    // The fields keep their space while no box is selected, so that selecting one moves nothing.
    const slot = el("div.slot", {}, this.hint, this.fields);
    this.node = el(
      "div.tools",
      {},
      el("div.buttons", {}, this.tool.node, this.undo, this.redo),
      slot,
    );
  }

  /** A finger takes the focus from a field only after its tap has selected another box. */
  finishTyping(target) {
    const field = this.fields.querySelector(":focus");
    if (field !== target) field?.blur();
  }

  paint() {
    const { store } = this;
    const [lane] = store.lanes;
    const rank = lane.rankOf(store.selected);
    this.tool.show(store.tool);
    setAttribute(this.undo, "aria-disabled", !store.data.canUndo && !store.link.pending.length);
    setAttribute(this.redo, "aria-disabled", !store.data.canRedo);
    this.fields.classList.toggle("away", rank < 0);
    this.hint.classList.toggle("away", rank >= 0);
    setText(this.hint, DRAG_HINTS[store.tool]);
    if (rank < 0) return;
    const box = JSON.stringify(lane.boxAt(rank));
    setText(this.name, lane.boxes.name[rank]);
    const fill = (input, value) => {
      // What is being typed, or is on its way to Python, is newer than this.
      const busy = input.matches(":focus") || store.link.pending.length;
      if (!busy || box !== this.box) setValue(input, value);
    };
    fill(this.score, Number(lane.boxes.score[rank].toPrecision(4)));
    fill(this.objectness, Number((lane.boxes.objectness?.[rank] ?? 1).toPrecision(3)));
    fill(this.className, lane.classOf(rank).name);
    this.box = box;
    refill(this.classes, String(lane.boxes.classes), () =>
      lane.boxes.classes.map(([, value]) => el("option", { value })),
    );
  }
}
