// The scene: the photo, and the boxes over it.

import { Camera } from "./camera.js";
import { Chips } from "./chips.js";
import { el, setAttribute, setShown, setText } from "./dom.js";
import { labelled } from "./labels.js";
import { EMPHASIS, marksOf } from "./marks.js";
import { Painter } from "./painter.js";
import { Photo, paletteOn } from "./photo.js";
import { Pointer } from "./pointer.js";
import { Surface } from "./surface.js";

export class Scene {
  marks = [];
  hidden = 0; // boxes that are not drawn
  photo = new Photo();

  constructor(store) {
    this.store = store;
    const attributes = { role: "img", tabindex: 0, "data-testid": "nms-scene" };
    this.stage = el("div.view", attributes, this.photo.node);
    this.stage.classList.toggle("editable", store.view.editable);
    this.surface = new Surface(this.stage, () => store.screen?.paintSoon());
    this.camera = new Camera(store, this.surface);
    this.painter = new Painter(this.camera);
    this.chips = new Chips(this.surface);
    this.pointer = new Pointer(this);
    this.invitation = el("p.empty");
    this.node = el("div.window", {}, this.stage, this.invitation);
  }

  get canTurn() {
    return this.store.lead.boxes.canTurn && !this.store.annotating;
  }

  paint() {
    const { store, camera, painter, surface } = this;
    const { backdrop } = store.data;
    const palette = paletteOn(store);
    if (!surface.begin()) return;
    camera.update();

    const { marks } = Object.assign(this, marksOf(store, camera, palette));
    const pair = store.pair?.map((box) => marks.find(({ row }) => row === box.row));
    this.paired = Boolean(pair?.every(Boolean));
    if (this.paired) painter.pair(pair, palette, backdrop.photo);
    else painter.fills(marks, backdrop.photo);
    for (const truth of store.showTruth ? backdrop.truth : []) {
      const look = { style: palette.outcomes.truth, width: 0.16, alpha: 1 };
      painter.outline({ outline: camera.toScreen(truth), ...look }, backdrop.photo);
    }
    painter.outlines(
      this.paired ? marks.filter((mark) => pair.includes(mark)) : marks,
      backdrop.photo,
    );
    if (!this.paired) painter.merging(marks);
    const labels = labelled(store, marks, surface.em);
    for (const mark of labels) if (this.paired && !pair.includes(mark)) mark.text = "";
    this.chips.draw(labels, palette.background);
    const selected = marks.find(({ row }) => row === store.selected?.row);
    if (selected?.emphasis === EMPHASIS.pointed && store.view.editable && !this.paired) {
      painter.handles(selected, this.canTurn);
    }

    const { count } = store.draft;
    setText(this.invitation, store.view.editable ? "Drag here to draw a box." : "No boxes.");
    setShown(this.invitation, !count);
    setAttribute(
      this.stage,
      "aria-label",
      `The scene, with ${count} ${count === 1 ? "box" : "boxes"}`,
    );
    this.photo.place(backdrop, camera);
  }
}
