// The mouse, pen or fingers on the scene: point, click, draw, move, resize, turn, pan and zoom.

import { cornersOfRow, newBox, shifted, tidied } from "./edits.js";
import { EMPHASIS } from "./marks.js";
import { HANDLES, handlePoint, turningPoint } from "./painter.js";
import { centreOf, turned } from "./shapes.js";

const SLOP = 4; // px that a click may wander
const CURSORS = ["nwse", "nesw", "nesw", "nwse", "ew", "ns", "ew", "ns"]; // by handle
const DEGREE = Math.PI / 180;

const holds = ([x1, y1, x2, y2], [x, y], margin = 0) =>
  x >= x1 - margin && x <= x2 + margin && y >= y1 - margin && y <= y2 + margin;
const distance = ([x1, y1], [x2, y2]) => Math.hypot(x2 - x1, y2 - y1);
/** A point as a box that has not been turned would see it. */
const unturned = ({ box, angle }, point) => (angle ? turned(point, centreOf(box), -angle) : point);

function least(items, cost) {
  return items.reduce((best, item) => (best && cost(best) < cost(item) ? best : item), null);
}

export class Pointer {
  touches = new Map();
  drag = null;

  constructor(scene) {
    Object.assign(this, { scene, store: scene.store, camera: scene.camera });
    const { canvas } = scene.surface;
    const listen = (type, method) =>
      canvas.addEventListener(type, (event) =>
        method.call(this, event, scene.surface.pointOf(event)),
      );
    listen("pointerdown", this.down);
    listen("pointermove", this.move);
    listen("pointerup", this.up);
    listen("pointercancel", this.up);
    listen("pointerleave", () => this.store.point(null));
    listen("wheel", this.wheel);
  }

  /** A label, or else the nearest edge, the selected box, or the smallest box around the point. */
  markAt(point, slack) {
    const { marks } = this.scene;
    const byChip = marks.find(({ chip }) => chip && holds(chip, point));
    const under = marks.filter((mark) => holds(mark.box, unturned(mark, point), slack));
    const toEdge = (mark) =>
      Math.min(...mark.box.map((side, at) => Math.abs(side - unturned(mark, point)[at % 2])));
    const size = ({ box: [x1, y1, x2, y2], usual }) =>
      (x2 - x1) * (y2 - y1) + (usual === EMPHASIS.faint) * 1e9;
    const byEdge = under.filter((mark) => toEdge(mark) <= slack);
    return (
      byChip ??
      least(byEdge, toEdge) ??
      under.find(({ row }) => row === this.store.selected?.row && !this.store.picking) ??
      least(under, size)
    );
  }

  /** What a drag from here would do. */
  intent(event, point) {
    const { store, scene } = this;
    const slack = event.pointerType === "touch" ? 12 : 5;
    const mark = this.markAt(point, slack);
    if (!store.view.editable || store.tool === "pan" || event.button === 1) {
      return { kind: "pan", mark, cursor: mark ? "pointer" : "grab" };
    }
    const drawing = { kind: "draw", mark, cursor: "crosshair" };
    if (store.tool === "draw" || event.shiftKey || store.draft.unsure) return drawing;
    const selected = scene.marks.find(({ row }) => row === store.selected?.row);
    const grips = (handle) => distance(handle, point) <= slack + 2;
    const handle = selected
      ? HANDLES.findIndex((sides) => grips(handlePoint(selected, sides)))
      : -1;
    if (handle >= 0) {
      const cursor = selected.angle ? "crosshair" : `${CURSORS[handle]}-resize`;
      return { kind: "resize", mark: selected, handle, cursor };
    }
    if (selected && scene.canTurn && grips(turningPoint(selected, scene.surface.em))) {
      return { kind: "turn", mark: selected, cursor: "grab" };
    }
    return mark ? { kind: "move", mark, cursor: "move" } : drawing;
  }

  boxOf(mark) {
    return mark ? (this.store.lead.boxAt(mark.rank) ?? { row: mark.row }) : null;
  }

  down(event, point) {
    if (event.button > 1) return;
    event.target.setPointerCapture(event.pointerId);
    this.touches.set(event.pointerId, point);
    this.camera.held = true;
    if (this.touches.size > 1) return (this.drag = null); // a pinch
    const { draft, data } = this.store;
    const intent = this.intent(event, point);
    const { row, angle } = intent.mark ?? {};
    const target = intent.mark && {
      row: draft.positionOf(row),
      box: cornersOfRow(this.store, row),
      angle,
    };
    this.drag = { ...intent, ...target, start: point, epoch: data.epoch };
  }

  move(event, point) {
    const { store, drag, touches, camera } = this;
    const before = touches.get(event.pointerId);
    if (!before) {
      const { mark, cursor } = this.intent(event, point);
      event.target.style.cursor = cursor;
      return store.point(this.boxOf(mark));
    }
    touches.set(event.pointerId, point);
    const slide = [point[0] - before[0], point[1] - before[1]];
    const other = [...touches].find(([id]) => id !== event.pointerId)?.[1];
    if (other) return camera.move(distance(point, other) / (distance(before, other) || 1), other);
    if (drag?.epoch !== store.data.epoch || !drag) return;
    drag.moving ||= distance(drag.start, point) > SLOP;
    if (drag.moving && drag.kind === "pan") camera.move(1, point, slide);
    else if (drag.moving) this.reshape(drag, camera.toScene(drag.start), camera.toScene(point));
  }

  /** The box, and perhaps the angle, that a drag has come to. */
  dragged(drag, from, to) {
    const { store } = this;
    if (drag.kind === "draw") return { box: tidied(store, [...from, ...to]) };
    if (drag.kind === "move")
      return { box: shifted(store, drag.box, to[0] - from[0], to[1] - from[1]) };
    const [x, y] = centreOf(drag.box);
    if (drag.kind === "turn") {
      return {
        box: drag.box,
        angle: Math.round(Math.atan2(to[1] - y, to[0] - x) / DEGREE) * DEGREE,
      };
    }
    const [sides, point] = [HANDLES[drag.handle], unturned(drag, to)];
    const box = tidied(
      store,
      drag.box.map((side, at) => (sides.includes(at) ? point[at % 2] : side)),
    );
    // A turned box turns about its new centre, so it slides to leave its far sides where they were.
    const centre = centreOf(box);
    const slide = turned(centre, [x, y], drag.angle).map((value, axis) => value - centre[axis]);
    return { box: drag.angle ? box.map((side, at) => side + slide[at % 2]) : box };
  }

  reshape(drag, from, to) {
    const { store } = this;
    const change = this.dragged(drag, from, to);
    const [x1, y1, x2, y2] = change.box;
    if (drag.kind !== "move" && (x1 === x2 || y1 === y2)) return;
    if (!drag.edit) {
      store.pause();
      store.set({ hover: null });
      if (drag.kind !== "draw") store.select(this.boxOf(drag.mark), true);
      drag.edit = drag.kind === "draw" ? newBox(store) : { kind: "move", row: drag.row };
      drag.gesture = store.link.newGesture();
    }
    store.link.state.settled = false;
    store.edit({ ...drag.edit, ...change }, drag.gesture);
  }

  up(event) {
    const { store, drag } = this;
    if (!this.touches.delete(event.pointerId)) return;
    this.drag = null;
    this.camera.held = this.touches.size > 0;
    store.link.tell("settled", true);
    if (drag && !drag.moving && event.type === "pointerup") store.choose(this.boxOf(drag.mark));
    // The view stays where the edit was made.
    else if (drag?.edit && this.camera.view !== this.camera.framed && store.lead.listing.focused) {
      store.set({ camera: this.camera.view });
    } else store.set({});
  }

  wheel(event, point) {
    // Where the page around the player scrolls, the plain wheel is left to do that.
    const { view, comparison, screen } = this.store;
    const fills = view.layout === "full" && !comparison && window === top;
    const pageScrolls = !fills || screen.getBoundingClientRect().bottom > innerHeight + 1;
    if (pageScrolls && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.camera.move(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), point);
  }
}
