// Draws the scene's marks: masks, outlines, a pair's intersection and union, and handles.

import { EMPHASIS } from "./marks.js";
import { addOutline, centreOf, rectangleOf, turned } from "./shapes.js";

const CASING = "#10151c";
const MOST_MASKS = 80;
const TURNING_ARM = 1.7; // em
const maskPaths = new WeakMap();

/** Where a selected box can be gripped: each is the sides that it moves. */
// prettier-ignore
export const HANDLES = [[0, 1], [2, 1], [0, 3], [2, 3], [0], [1], [2], [3]];

export function handlePoint({ box, angle }, sides) {
  const point = [0, 1].map((axis) => {
    const side = sides.find((each) => each % 2 === axis);
    return side === undefined ? centreOf(box)[axis] : box[side];
  });
  return turned(point, centreOf(box), angle);
}

/** The grip that turns a box stands off its right side, clear of its label. */
export function turningPoint({ box, angle }, em) {
  return turned([box[2] + TURNING_ARM * em, centreOf(box)[1]], centreOf(box), angle);
}

/** Run lengths go down the columns, zeros first. */
function maskPath(mask) {
  if (maskPaths.has(mask)) return maskPaths.get(mask);
  const [path, [height]] = [new Path2D(), mask.size];
  let start = 0;
  mask.runs.forEach((length, at) => {
    const end = start + length;
    while (at % 2 && start < end) {
      const down = Math.min(end - start, height - (start % height));
      path.rect(Math.floor(start / height), start % height, 1, down);
      start += down;
    }
    start = end;
  });
  return maskPaths.set(mask, path).get(mask);
}

export class Painter {
  constructor(camera) {
    const { store, surface } = camera;
    Object.assign(this, { camera, store, surface, pen: surface.pen });
  }

  maskOf({ row, rank }) {
    return rank >= 0 && this.store.lead.run.onMasks && this.store.data.masks[row];
  }

  /** A mark's mask, which follows its box while that is dragged; or else its outline. */
  shapeOf(mark) {
    const [shape, mask] = [new Path2D(), this.maskOf(mark)];
    if (!mask) addOutline(shape, mark.outline);
    else {
      const { width, height } = this.store.data.backdrop;
      const [x, y, wide, high] = rectangleOf(this.store.lead.boxes.box[mark.rank]);
      const [left, top, across, down] = rectangleOf(mark.box);
      const placing = new DOMMatrix().translate(left, top).scale(across / wide, down / high);
      const toScene = placing.translate(-x, -y).scale(width / mask.size[1], height / mask.size[0]);
      shape.addPath(maskPath(mask), toScene);
    }
    return shape;
  }

  /** Darken the photo, all but these shapes. */
  spotlight(shapes, darkness) {
    const { pen, camera } = this;
    Object.assign(pen, { globalAlpha: darkness, fillStyle: CASING });
    pen.fillRect(...rectangleOf(camera.toScreen(camera.bounds)));
    Object.assign(pen, { globalAlpha: 1, globalCompositeOperation: "destination-out" });
    for (const shape of shapes) pen.fill(shape);
    pen.globalCompositeOperation = "source-over";
  }

  fills(marks, onPhoto) {
    const { pen } = this;
    const subject = marks.find(({ usual }) => usual === EMPHASIS.subject);
    if (subject && onPhoto && !this.store.dragging) {
      const light = new Path2D();
      addOutline(light, subject.outline);
      this.spotlight([light], 0.25);
    }
    for (const mark of marks.slice(-MOST_MASKS)) {
      const masked = this.maskOf(mark);
      const stressed =
        mark.emphasis >= EMPHASIS.subject ||
        (mark.disputed && this.store.comparison.firm.size <= 3);
      if (masked ? mark.emphasis === EMPHASIS.faint : !stressed) continue;
      const waiting = mark.emphasis === EMPHASIS.waiting;
      pen.globalAlpha = masked ? (waiting ? 0.16 : 0.5 * mark.alpha) : 0.13 * mark.alpha;
      pen.fillStyle = mark.style.colour;
      pen.fill(this.shapeOf(mark));
    }
    pen.globalAlpha = 1;
  }

  outline({ outline, style, width, alpha }, cased, dashed = true) {
    const { pen } = this;
    const line = Math.max(0.7, width * this.surface.em);
    const dash = dashed && style.dash.length;
    const stroke = () =>
      outline.length === 4 ? pen.strokeRect(...rectangleOf(outline)) : pen.stroke();
    if (outline.length > 4) {
      pen.beginPath();
      addOutline(pen, outline);
    }
    if (dash) pen.setLineDash(style.dash.map((length) => length * Math.max(line, 2)));
    if (cased) {
      Object.assign(pen, {
        globalAlpha: 0.75 * alpha ** 2,
        strokeStyle: CASING,
        lineWidth: line + 2 * alpha,
      });
      stroke();
    }
    Object.assign(pen, { globalAlpha: alpha, strokeStyle: style.colour, lineWidth: line });
    stroke();
    if (dash) pen.setLineDash([]);
    pen.globalAlpha = 1;
  }

  outlines(marks, onPhoto) {
    // Among many boxes, dashes and casings cost much and show little.
    const { faint, kept, subject } = EMPHASIS;
    const leastFine = marks.length > 1000 ? subject : marks.length > 100 ? kept : faint;
    for (const mark of marks) {
      const fine = mark.emphasis >= leastFine;
      this.outline(mark, onPhoto && fine, fine);
    }
  }

  /** Where a fused box stood before this step, with a line from each corner to where it is now. */
  merging(marks) {
    const { pen, camera } = this;
    const { run, frame, boxes } = this.store.lead;
    const { step, box, to } = run.moves;
    const at = this.store.together ? -1 : step.lastIndexOf(frame.step);
    const mark = at >= 0 && marks.find(({ rank }) => rank === box[at]);
    if (!mark) return;
    const earlier = box.lastIndexOf(box[at], step.indexOf(frame.step) - 1);
    const from = camera.toScreen(step[earlier] < frame.step ? to[earlier] : boxes.box[box[at]]);
    this.outline({
      outline: from,
      style: { ...mark.style, dash: [1, 1.5] },
      width: 0.1,
      alpha: 0.9,
    });
    pen.beginPath();
    for (const [x, y] of HANDLES.slice(0, 4)) {
      pen.moveTo(from[x], from[y]);
      pen.lineTo(mark.box[x], mark.box[y]);
    }
    pen.stroke();
  }

  /** Dim all but the union, and hatch the intersection. */
  pair(marks, palette, onPhoto) {
    const { pen, surface } = this;
    const shapes = marks.map((mark) => this.shapeOf(mark));
    pen.save();
    if (onPhoto) this.spotlight(shapes, 0.55);
    Object.assign(pen, { globalAlpha: 0.35, fillStyle: palette.fates.kept.colour });
    for (const shape of shapes) pen.fill(shape);
    for (const shape of shapes) pen.clip(shape);
    pen.clearRect(0, 0, surface.width, surface.height);
    pen.fillStyle = palette.fates.sentinel.colour;
    pen.fillRect(0, 0, surface.width, surface.height);
    pen.beginPath();
    for (let x = -surface.height; x < surface.width; x += 0.7 * surface.em) {
      pen.moveTo(x, surface.height);
      pen.lineTo(x + surface.height, 0);
    }
    Object.assign(pen, { globalAlpha: 0.9, strokeStyle: pen.fillStyle, lineWidth: 1.25 });
    pen.stroke();
    pen.restore();
  }

  handles(mark, canTurn) {
    const { pen } = this;
    const { em } = this.surface;
    const size = 0.55 * em;
    Object.assign(pen, { fillStyle: "#ffffff", strokeStyle: CASING, lineWidth: 1 });
    if (canTurn) {
      const [x, y] = turningPoint(mark, em);
      pen.beginPath();
      pen.moveTo(...handlePoint(mark, [2]));
      pen.lineTo(x, y);
      pen.stroke();
      pen.beginPath();
      pen.arc(x, y, 0.55 * em, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
      pen.beginPath();
      pen.arc(x, y, 0.28 * em, -1.2, 3.4);
      pen.moveTo(x - 0.42 * em, y + 0.12 * em);
      pen.lineTo(x - 0.27 * em, y - 0.1 * em);
      pen.lineTo(x - 0.06 * em, y + 0.08 * em);
      pen.stroke();
    }
    for (const sides of HANDLES) {
      const [x, y] = handlePoint(mark, sides);
      pen.fillRect(x - size / 2, y - size / 2, size, size);
      pen.strokeRect(x - size / 2, y - size / 2, size, size);
    }
  }
}
