// Which part of the scene is in view. A view is { zoom, x, y }, with its centre in the scene's units.

import { clamp } from "./format.js";
import { boundsOf, centreOf, collide } from "./shapes.js";

const ZOOMS = [0.25, 200];
const LEGIBLE = 2.2; // em: a box in focus that is smaller than this is zoomed in on
const MARGIN = 1.7; // em around the boxes, for their labels
const CLOSEST_FRAMING = 3;

export const inView = ({ width, height }, bounds) => collide(bounds, [0, 0, width, height]);

/** A still view of the boxes. */
export class Framing {
  constructor(store, surface, margin = MARGIN) {
    Object.assign(this, { store, surface, margin });
  }

  /** Once for each scene, so that editing moves nothing; and again if a box comes to lie outside. */
  measure() {
    const { store } = this;
    const { backdrop, epoch } = store.data;
    const { boxes } = store.lead;
    const outlines = boxes.corners ?? boxes.box;
    const fresh = this.backdrop !== backdrop || this.epoch !== epoch;
    if (!fresh && (this.boxes === boxes || store.dragging)) return;
    const canvas = [0, 0, backdrop.width, backdrop.height];
    const isLost = (outline) => {
      const bounds = boundsOf([outline]);
      return collide(bounds, this.bounds) && !collide(bounds, this.subject);
    };
    if (fresh) this.bounds = backdrop.photo ? canvas : boundsOf([canvas, ...outlines]);
    if (fresh || (this.scale && outlines.some((each) => isLost(each) && !this.shows(each)))) {
      const forDrawing = store.annotating || (store.view.editable && !backdrop.photo);
      const all = boundsOf([...outlines, ...backdrop.truth]);
      const inside = all.map((side, at) =>
        clamp(side, this.bounds[at % 2], this.bounds[2 + (at % 2)]),
      );
      // Two or three boxes are there to be dragged apart.
      this.slack = store.view.editable && outlines.length <= 3 ? 1.6 : 1;
      this.subject = forDrawing || !outlines.length ? this.bounds : inside;
    }
    Object.assign(this, { backdrop, epoch, boxes });
  }

  update() {
    this.measure();
    const { width, height } = this.surface;
    const [x1, y1, x2, y2] = this.bounds;
    this.fit = Math.min(width / (x2 - x1), height / (y2 - y1));
    this.framed = this.viewOf(this.subject, CLOSEST_FRAMING, this.slack);
    this.view = this.choose();
    this.scale = this.fit * this.view.zoom;
    this.left = width / 2 - this.view.x * this.scale;
    this.top = height / 2 - this.view.y * this.scale;
  }

  /** The width over the height of what is framed. */
  get aspect() {
    const [x1, y1, x2, y2] = this.subject ?? [];
    return (x2 - x1) / (y2 - y1);
  }

  choose() {
    return this.framed;
  }

  viewOf(region, closest, slack = 1) {
    const { width, height, em } = this.surface;
    const [x1, y1, x2, y2] = region;
    const space = 2 * this.margin * em;
    const scale = Math.min((width - space) / (x2 - x1), (height - space) / (y2 - y1)) / slack;
    const [x, y] = centreOf(region);
    return this.limited({ zoom: clamp(scale / this.fit || 1, 1, closest), x, y }, true);
  }

  /** With the view's centre, or with `wholly` all of it, inside the scene. */
  limited({ zoom, x, y }, wholly = false) {
    const [x1, y1, x2, y2] = this.bounds;
    const half = (length, span) => wholly * Math.min(length / (this.fit * zoom), span) * 0.5;
    const [across, down] = [half(this.surface.width, x2 - x1), half(this.surface.height, y2 - y1)];
    return { zoom, x: clamp(x, x1 + across, x2 - across), y: clamp(y, y1 + down, y2 - down) };
  }

  shows(outline) {
    return inView(this.surface, boundsOf([this.toScreen(outline)]));
  }

  toScreen(outline) {
    return outline.map((value, at) => value * this.scale + (at % 2 ? this.top : this.left));
  }

  toScene([x, y]) {
    return [(x - this.left) / this.scale, (y - this.top) / this.scale];
  }
}

/** A view that follows the steps through a large scene, and that the viewer can move. */
export class Camera extends Framing {
  held = false; // during a drag, when the view must not move by itself

  choose() {
    const { store } = this;
    if (store.camera && this.step !== store.step && this.scale) this.keepUp();
    this.step = store.step;
    return store.camera ?? (this.held ? this.view : this.focus());
  }

  /** At the viewer's own zoom, slide to the box whose turn it is, if that is out of view. */
  keepUp() {
    const { store } = this;
    const box = store.lead.boxes.box[store.lead.centre];
    if (!box || this.shows(box)) return;
    const [x, y] = centreOf(box);
    store.camera = this.limited({ ...store.camera, x, y }, true);
  }

  focus() {
    const { lead: lane, comparison } = this.store;
    const { focused, around, few } = lane.listing;
    if (!focused || around < 0) return this.framed;
    const [left, top, right, bottom] = lane.boxes.box[around];
    const size = Math.sqrt((right - left) * (bottom - top)) * this.fit * this.framed.zoom;
    if (size >= LEGIBLE * this.surface.em) return this.framed;
    const region = boundsOf((comparison ? [around] : few).map((rank) => lane.outlineOf(rank)));
    return this.viewOf(region, ZOOMS[1], comparison ? 3.5 : 2);
  }

  /** Zoom about a point on the screen, then slide. */
  move(
    factor,
    [x, y] = [this.surface.width / 2, this.surface.height / 2],
    [across, down] = [0, 0],
  ) {
    const [sceneX, sceneY] = this.toScene([x, y]);
    const zoom = clamp(this.view.zoom * factor, ...ZOOMS);
    const scale = this.fit * zoom;
    const camera = this.limited({
      zoom,
      x: sceneX - (x + across - this.surface.width / 2) / scale,
      y: sceneY - (y + down - this.surface.height / 2) / scale,
    });
    this.store.set({ camera });
    this.update();
  }

  /** The whole scene or, from there, back to the boxes. */
  showAll() {
    const [x, y] = centreOf(this.bounds);
    this.store.set({ camera: this.view.zoom === 1 ? null : { zoom: 1, x, y } });
  }
}
