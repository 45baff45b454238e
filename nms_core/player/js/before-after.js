// Two small pictures: what the detector gave, and what is left. Each leads to its step.

import { Framing } from "./camera.js";
import { el, icon, setAttribute, setText } from "./dom.js";
import { clamp } from "./format.js";
import { lookOfScore } from "./marks.js";
import { Painter } from "./painter.js";
import { Photo, paletteOn } from "./photo.js";
import { replay } from "./replay.js";
import { Surface } from "./surface.js";

const MOST_DRAWN = 150;
const WIDTH = 11; // em, beside the photo
const [LEAST_HEIGHT, WORTHY_HEIGHT, MOST_HEIGHT] = [4, 7, 9]; // em, under it
const [LEAST_PHOTO_WIDTH, LEAST_PHOTO_HEIGHT] = [22, 17]; // em
const LEAST_STACK = LEAST_PHOTO_HEIGHT + LEAST_HEIGHT + 2; // so that stacking never asks for more height

class Thumbnail {
  constructor(lane, title, isAfter) {
    const { store } = lane;
    Object.assign(this, { lane, isAfter, photo: new Photo(), count: el("span") });
    const view = el("span.view", {}, this.photo.node);
    this.surface = new Surface(view, () => store.screen?.paintSoon());
    this.framing = new Framing(store, this.surface, 0.3);
    const onclick = () => {
      store.pause();
      store.goTo(isAfter ? store.last : 0);
    };
    const caption = el("span.words", {}, el("strong", {}, title), this.count);
    const purpose = `Go to the ${isAfter ? "last" : "first"} step`;
    this.node = el("button.thumbnail", { type: "button", title: purpose, onclick }, view, caption);
  }

  marks(palette) {
    const { lane, framing, isAfter } = this;
    const frame = replay(lane.data, isAfter ? lane.last : 0);
    const ranks = isAfter ? lane.run.kept : [...lane.ranksOfRow.values()].map(([best]) => best);
    return ranks.slice(0, MOST_DRAWN).map((rank) => ({
      outline: framing.toScreen(frame.moved.get(rank) ?? lane.outlineOf(rank)),
      style: palette.fates[isAfter ? lane.lookOf(rank, frame) : "waiting"],
      ...lookOfScore(lane.share(frame.scores[rank]), isAfter ? 0.16 : 0.11),
    }));
  }

  paint() {
    const { lane, surface, framing, isAfter } = this;
    const { store, boxes, run } = lane;
    const { backdrop } = store.data;
    setAttribute(this.node, "aria-current", (isAfter ? store.atEnd : !store.step) || null);
    setText(this.count, isAfter ? run.after : run.before);
    const inputs = [boxes, isAfter && run, backdrop, store.theme, surface.width, surface.height];
    // These wait for the end of a box's drag, but follow a slider.
    const waits = store.dragging && this.painted?.[0] !== boxes;
    if (waits || this.painted?.every((input, at) => input === inputs[at])) return;
    if (!surface.begin()) return;
    this.painted = inputs;
    framing.update();
    this.photo.place(backdrop, framing);
    const painter = new Painter(framing);
    for (const mark of this.marks(paletteOn(store)).reverse())
      painter.outline(mark, backdrop.photo, false);
  }
}

export class BeforeAfter {
  constructor(lane, camera) {
    Object.assign(this, { camera, store: lane.store });
    this.pictures = [new Thumbnail(lane, "Before", false), new Thumbnail(lane, "After", true)];
    const [before, after] = this.pictures.map(({ node }) => node);
    const testid = { "data-testid": "nms-before-after" };
    this.node = el("div.before-after", testid, before, icon("arrow"), after);
  }

  /** Stand beside the photo or under it, whichever leaves the boxes larger. */
  arrange(holder) {
    const { aspect, surface } = this.camera;
    if (!aspect || !this.space || this.store.dragging) return;
    const [width, height] = this.space.map((length) => length / surface.em);
    const beside = Math.min(width - WIDTH, height * aspect);
    const under = Math.min(width, (height - WORTHY_HEIGHT - 1) * aspect);
    const narrow = width - WIDTH < LEAST_PHOTO_WIDTH;
    const spare = height - 1 - Math.max(width / aspect, LEAST_PHOTO_HEIGHT);
    holder.classList.toggle("stacked", narrow || (under > 1.1 * beside && height > LEAST_STACK));
    setAttribute(
      holder,
      "style",
      `--thumbnail:${Math.floor(clamp(spare, LEAST_HEIGHT, MOST_HEIGHT))}em`,
    );
  }

  paint() {
    const holder = this.node.parentNode;
    this.observer ??= new ResizeObserver(([{ contentRect }]) => {
      this.space = [contentRect.width, contentRect.height];
      this.store.screen?.paintSoon();
    });
    if (!this.space) this.observer.observe(holder);
    this.arrange(holder);
    for (const picture of this.pictures) picture.paint();
  }
}
