// Under the photo: a legend, or the selected box's reason; and whatever went wrong.

import { Reserved, el, refill, setShown, setText } from "./dom.js";
import { counted } from "./format.js";
import { FATES } from "./from-python.js";
import { sourceStyle } from "./marks.js";
import { paletteOn } from "./photo.js";

const USUAL_REASON = [
  "AAA is kept: its score decays from 0.00 to 0.00 (× 0.00 from AAA at IoU 0.00 and 9 more).",
];

function legendKey([{ colour, symbol, ink }, text]) {
  const swatch = el(
    "i",
    { style: `background:${colour};color:${ink}`, "aria-hidden": true },
    symbol,
  );
  return el("span.key", {}, swatch, text);
}

function laneKeys(lane, palette) {
  const { run, boxes, store } = lane;
  const turn = !store.together && run.steps.stages.find((stage) => stage.axis)?.axis;
  const fates = FATES.filter((_, fate) => lane.fatesSeen.has(fate));
  const texts = new Map(fates.map(({ style, text }) => [style, text]));
  if (lane.rescores && !run.moves.step.length) texts.set("decayed", "score lowered");
  if (texts.has("below_threshold")) texts.set("below_threshold", "score too low");
  if (turn) texts.set("sentinel", turn === "row" ? "sentinel (its turn)" : "its turn");
  if (boxes.source) texts.delete("waiting");
  const sources = Object.entries(boxes.sources ?? {}).slice(0, palette.sources.length);
  return [
    ...sources.map(([number, name]) => [sourceStyle(palette, number), name]),
    ...Object.keys(palette.fates).flatMap((look) =>
      texts.has(look) ? [[palette.fates[look], texts.get(look)]] : [],
    ),
  ];
}

function sharedKeys({ lanes, comparison }, palette) {
  const [all, none] =
    lanes.length === 2 ? ["both keep", "neither keeps"] : ["all keep", "none keeps"];
  const { disputed, firm } = comparison.data;
  return [
    [
      palette.disputed,
      firm > 4 || !firm ? "they disagree" : "they disagree: a mark for each method",
    ],
    ...(firm < disputed.length ? [[palette.fates.decayed, "removed, or only faded"]] : []),
    [palette.fates.kept, all],
    [palette.fates.suppressed, none],
  ];
}

export class Caption {
  constructor(scene) {
    Object.assign(this, { scene, store: scene.store });
    [this.keys, this.hint] = [el("span.legend-keys"), el("span.note")];
    this.legend = el("div.legend", {}, this.keys, this.hint);
    this.reason = el("p.reason", { "data-testid": "nms-reason" });
    this.space = new Reserved("div.explanation", this.legend, this.reason);
    this.notice = el("p.notice", { role: "alert", "data-testid": "nms-notice" });
    this.node = el("div.caption", {}, this.space.node, this.notice);
  }

  paintLegend() {
    const { store, scene } = this;
    const palette = paletteOn(store);
    const truth = store.showTruth && store.data.backdrop.truth.length;
    let keys = store.contrasting ? sharedKeys(store, palette) : laneKeys(store.lead, palette);
    if (store.annotating || store.picking) keys = [];
    if (truth) keys.push([palette.outcomes.truth, "ground truth"]);
    if (scene.paired) {
      keys = [
        [{ ...palette.fates.sentinel, symbol: "▨" }, "intersection"],
        [{ ...palette.fates.kept, symbol: "" }, "the rest of the union"],
      ];
    }
    refill(this.keys, JSON.stringify(keys), () => keys.map(legendKey));
    const clicking = store.annotating ? "set its class or delete it" : "see why";
    const hint = store.picking ? "" : `Click a box to ${clicking}.`;
    setText(
      this.hint,
      scene.hidden ? `${counted(scene.hidden)} not drawn, but still counted.` : hint,
    );
  }

  paint() {
    const { store, scene } = this;
    const lane = store.lead;
    const explains = !(store.picking || store.annotating || store.together);
    if (!store.dragging) {
      const reasons = explains ? (lane.data.reasons ?? USUAL_REASON) : USUAL_REASON.slice(1);
      this.space.fit([store.data.epoch, lane.data.method, explains].join(), reasons);
    }
    this.paintLegend();
    const rank = explains && !scene.paired ? lane.rankOf(store.selected) : -1;
    const reason = rank < 0 ? "" : lane.reasonFor(rank) || lane.summaryOf(rank);
    setText(this.reason, reason);
    setShown(this.reason, reason);
    this.legend.classList.toggle("away", Boolean(reason));
    const { notice } = store.link;
    setText(this.notice, notice);
    setShown(this.notice, notice);
    if (reason !== this.told && store.followsSelection) store.screen.announce(reason);
    this.told = reason;
  }
}
