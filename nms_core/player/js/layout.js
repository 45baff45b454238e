// Which panels there are, and where they stand.

import { BeforeAfter } from "./before-after.js";
import { Caption } from "./caption.js";
import { ClassTable } from "./class-table.js";
import { Code } from "./code.js";
import { el, group, setAttribute, setShown, setText } from "./dom.js";
import { BoxNarration, Disputes } from "./findings.js";
import { COLUMN_HEADING } from "./grid.js";
import { DecayMatrix, OverlapMatrix } from "./matrices.js";
import { Cut, Narration } from "./narration.js";
import { Scene } from "./scene.js";
import { Scores } from "./scores.js";
import { Sliders } from "./sliders.js";
import { Tools } from "./tools.js";
import { LaneHeading, Transport } from "./transport.js";
import { ListingNote, ViewOptions } from "./view-options.js";

const MOST_SHARED_ROWS = 12;
const WIDE_SCENE = 1.7; // the boxes' width over their height
const TALLEST_ROW = 2.6; // em

class Layout {
  constructor(store, showKeys) {
    const { panels, editable } = store.view;
    this.store = store;
    this.has = (name) => panels.includes(name);
    this.transport = !store.picking && !store.annotating && new Transport(store);
    this.scene = this.has("scene") ? new Scene(store) : null;
    this.tools = this.scene && editable ? new Tools(store) : null;
    this.caption = this.scene && new Caption(this.scene);
    this.options = new ViewOptions(store, this.scene?.camera, showKeys);
    this.note = new ListingNote(store);
  }

  /** The panels that show one lane's numbers. */
  numbersOf(lane, withOverlaps, lying) {
    const { store, has } = this;
    return {
      lane,
      iou: withOverlaps && has("iou") ? new OverlapMatrix(store, () => lane) : null,
      decay: has("decay") ? new DecayMatrix(store, () => lane) : null,
      scores: has("scores") ? new Scores(lane, lying) : null,
    };
  }

  sceneSide(beside, ...below) {
    const pictures = this.scene && group("div.pictures", this.scene, beside);
    return group("div.scene-side", this.tools, pictures, this.caption, this.options, ...below);
  }

  paintRest(...panels) {
    for (const panel of [
      ...panels,
      this.transport,
      this.tools,
      this.caption,
      this.options,
      this.note,
    ]) {
      if (panel) panel.paint();
    }
  }
}

/** The photo, and beside it the matrices, the scores and the code. */
export class OneLane extends Layout {
  constructor(store, showKeys) {
    super(store, showKeys);
    const [lane] = store.lanes;
    const full = store.view.layout === "full";
    this.lanes = [this.numbersOf(lane, true, false)];
    const [{ iou, decay, scores }] = this.lanes;
    this.matrices = [iou, decay].filter(Boolean);
    this.narration = !store.annotating && new Narration(lane);
    this.table = scores && new ClassTable(lane);
    this.code = this.has("code") && new Code(lane);
    this.sliders = new Sliders(lane);
    this.beforeAfter = full && this.scene && new BeforeAfter(lane, this.scene.camera);
    // On a projector or in a file, no toolbar says which method this is.
    this.title = full && !store.view.editable && el("strong.method");
    const numbers = [group("div.matrices", ...this.matrices), this.table, scores, this.code];
    this.numbersSide =
      numbers.some(Boolean) && group("div.numbers-side", (iou || decay) && this.note, ...numbers);
    this.main = group("div.main", this.sceneSide(this.beforeAfter, this.sliders), this.numbersSide);
    this.main.dataset.matrices = this.matrices.length;
    this.nodes = [group("div.top", this.title, this.transport, this.narration), this.main];
  }

  /** The NumPy listing is too tall to stand under the scores, and gets a column of its own. */
  placeCode() {
    const { code, main, numbersSide } = this;
    const wide = Boolean(code.listing);
    if (wide === (code.node.parentNode === main)) return;
    const focused = code.node.querySelector(":focus");
    if (wide) numbersSide.before(code.node);
    else numbersSide.append(code.node);
    focused?.focus({ preventScroll: true });
  }

  paint() {
    const { store, table, matrices } = this;
    const [{ lane, scores }] = this.lanes;
    const capacity = (matrices[0] ?? scores)?.capacity;
    if (capacity > 0) store.capacity = capacity;
    // Canvases first, because setting a canvas's font makes the browser work out changed styles.
    for (const panel of [
      this.scene,
      ...matrices,
      lane.data.classTable && table,
      this.beforeAfter,
    ]) {
      if (panel) panel.paint();
    }
    if (table) setShown(table.node, lane.data.classTable);
    if (this.title) setText(this.title, lane.data.title);
    if (this.code) this.placeCode();
    this.paintRest(this.narration, scores, this.code, this.sliders);
  }
}

/** One photo and the disputed boxes; then the IoU matrix, and each lane's numbers on its rows. */
export class SeveralLanes extends Layout {
  constructor(store, showKeys) {
    super(store, showKeys);
    const { comparison } = store;
    const shared = comparison?.data.sameOverlaps;
    this.iou = shared && this.has("iou") ? new OverlapMatrix(store, () => store.lead) : null;
    this.lanes = store.lanes.map((lane) => ({
      ...this.numbersOf(lane, !shared, true),
      heading: new LaneHeading(lane),
      narration: new Narration(lane, false),
      sliders: new Sliders(lane),
      cut: new Cut(lane),
    }));
    this.matrices = [this.iou, ...this.lanes.flatMap(({ iou, decay }) => [iou, decay])].filter(
      Boolean,
    );
    this.findings = comparison ? [new BoxNarration(store), new Disputes(store)] : [];
    const columns = this.lanes.map(({ heading, narration, iou, decay, scores, sliders, cut }) =>
      el(
        "div.lane",
        {},
        group("div.lane-top", heading, narration),
        group("div.numbers", iou, decay, scores) ?? el("div"),
        group("div.lane-bottom", sliders, cut),
      ),
    );
    const sharedTitle = el("div.lane-heading", {}, el("strong", {}, "For all methods"));
    const first =
      this.iou &&
      el("div.lane.shared", {}, sharedTitle, group("div.numbers", this.iou), this.note.node);
    const lanes = group("div.lane-row", first, ...columns);
    lanes.dataset.lanes = columns.length;
    lanes.classList.toggle("named", !this.lanes.some(({ iou, decay }) => iou || decay));
    const side = group("div.findings", this.transport, ...this.findings);
    this.whole = group("div.comparison", this.sceneSide(), side, lanes);
    this.nodes = [this.whole];
  }

  /** The height of the shared rows, in em. */
  get pitch() {
    const { store, matrices } = this;
    const heights = [
      ...matrices.map(({ grid: { surface } }) => surface.height / surface.em),
      ...this.lanes.map(({ scores }) => scores?.height ?? Infinity),
    ];
    const margins = matrices.some(({ hasMargins }) => hasMargins) ? 1.3 : 0;
    const rows = store.lead.listing.ranks.length + margins;
    return Math.min(TALLEST_ROW, (Math.min(...heights) - COLUMN_HEADING - 0.1) / rows);
  }

  paint() {
    const { store, matrices, lanes } = this;
    const panels = [...matrices, ...lanes.map(({ scores }) => scores)].filter(Boolean);
    const capacity = Math.min(MOST_SHARED_ROWS, ...panels.map((panel) => panel.capacity));
    if (capacity > 0) store.capacity = capacity;
    const { pitch } = this;
    for (const matrix of matrices) matrix.paint(pitch);
    this.scene?.paint();
    const aspect = this.scene?.camera.aspect || 1;
    this.whole.classList.toggle("tall", aspect < WIDE_SCENE);
    setAttribute(this.whole, "style", `--aspect:${aspect};--boxes:${store.lead.boxes.row.length}`);
    for (const { lane, heading, narration, scores, sliders, cut } of lanes) {
      setShown(narration.node, !store.together || lane.run.problem);
      scores?.paint(pitch);
      for (const panel of [heading, narration, sliders, cut]) panel.paint();
    }
    this.paintRest(...this.findings);
  }
}
