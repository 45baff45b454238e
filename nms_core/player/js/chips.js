// Labels on the scene. Each takes the free spot on its box's edge where it is least likely to be
// read as another box's, and stays there for as long as the box does.

import { clamp } from "./format.js";
import { collide, grown } from "./shapes.js";

const MOST_TO_DODGE = 30;

const within = (a, b) => a[0] > b[0] && a[1] > b[1] && a[2] < b[2] && a[3] < b[3];
const touchesEdge = (chip, box) => collide(chip, grown(box, 3)) && !within(chip, grown(box, -3));

/** Each is a corner and a cost: over the box is best, then under, inside, beside and away from it. */
function* spots({ bounds, outline }, width, height) {
  const [x1, y1, x2, y2] = bounds;
  if (outline.length > 4) {
    for (let at = 0; at < outline.length; at += 2) {
      const [x, y] = outline.slice(at, at + 2);
      if (y === y1 || y === y2) yield [x - width / 2, y === y1 ? y - height : y, y === y1 ? 0 : 1];
    }
    yield [(x1 + x2 - width) / 2, (y1 + y2 - height) / 2, 0.5];
  }
  const along = [];
  for (let x = x1; x < x2 - width && along.length < 30; x += 0.75 * height) along.push(x);
  along.push(Math.max(x1, x2 - width));
  const extra = outline.length > 4 ? 8 : 0;
  // prettier-ignore
  for (const [y, cost] of [[y1 - height, 0], [y2, 1], [y1, 3], [y2 - height, 3]]) {
    for (const x of along) yield [x, y, cost + extra];
  }
  for (let y = y1; y < y2 && y < y1 + 8 * height; y += height + 1) {
    yield [x1 - width, y, 4.5 + extra];
    yield [x2, y, 4.5 + extra];
  }
  for (let away = 1; away < 6; away++) {
    for (const x of [...along, x1 - width, x2]) {
      yield [x, y1 - (away + 1) * (height + 1), 20 + away];
      yield [x, y2 + away * (height + 1), 20 + away];
    }
  }
}

export class Chips {
  known = new Map(); // by row: its spot, and what that was chosen for

  constructor(surface) {
    this.surface = surface;
  }

  widthOf(text) {
    const { em, width } = this.surface;
    return Math.min(this.surface.widthOf(text) + 0.55 * em, 22 * em, width);
  }

  bestSpot(mark, others, taken, height) {
    const { surface } = this;
    const width = Math.max(this.widthOf(mark.widest), this.widthOf(mark.text));
    let [least, best] = [Infinity, null];
    for (const [left, top, cost] of spots(mark, width, height)) {
      if (cost >= least) continue;
      const [x, y] = [
        clamp(left, 0, surface.width - width),
        clamp(top, 0, surface.height - height),
      ];
      const spot = [x, y, x + width + 1, y + height + 1];
      if (taken.some((other) => collide(spot, other))) continue;
      const doubt = others.filter((other) => other !== mark && touchesEdge(spot, other.bounds));
      if (cost + doubt.length / 2 < least) [least, best] = [cost + doubt.length / 2, spot];
    }
    return best;
  }

  place(marks, height) {
    const { surface, known } = this;
    const taken = [];
    const keyOf = (mark) =>
      [mark.outline, mark.widest, surface.em, surface.width, surface.height].join();
    const take = (mark, spot) => spot && taken.push((mark.spot = spot));
    for (const mark of marks) {
      const { key, spot } = known.get(mark.row) ?? {};
      if (key === keyOf(mark) && !taken.some((other) => collide(spot, other))) take(mark, spot);
    }
    const others = marks.length <= MOST_TO_DODGE ? marks : [];
    for (const mark of marks.filter(({ spot }) => !spot)) {
      if (take(mark, this.bestSpot(mark, others, taken, height))) {
        known.set(mark.row, { key: keyOf(mark), spot: mark.spot });
      }
    }
  }

  /** Draw the marks' labels. Each mark that shows one is given its `chip`. */
  draw(marks, ground) {
    const { pen, em } = this.surface;
    const height = Math.round(1.25 * em);
    this.surface.font(0.9 * em, 650);
    pen.textAlign = "center";
    this.place(marks, height);
    const shown = marks.filter(({ spot, text }) => spot && text);
    for (const mark of shown) {
      const [left, y, right] = mark.spot;
      const width = Math.min(this.widthOf(mark.text), right - left - 1);
      const x = clamp(
        mark.outline.length > 4 ? (left + right - width) / 2 : mark.bounds[0],
        left,
        right - 1 - width,
      );
      mark.chip = [x, y, x + width, y + height];
      this.lead(mark);
    }
    for (const mark of shown) this.drawChip(mark, ground);
    pen.globalAlpha = 1;
  }

  /** A line to its box, from a label that found no spot beside it. */
  lead({ chip, bounds, style }) {
    if (collide(chip, grown(bounds, 4))) return;
    const { pen } = this.surface;
    const [x, y] = [(chip[0] + chip[2]) / 2, (chip[1] + chip[3]) / 2];
    Object.assign(pen, { globalAlpha: 0.9, strokeStyle: style.colour, lineWidth: 1 });
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(clamp(x, bounds[0], bounds[2]), clamp(y, bounds[1], bounds[3]));
    pen.stroke();
  }

  /** A bystander's or a weak box's label is hollow, which keeps it legible and quiet. */
  drawChip({ chip: [x1, y1, x2, y2], text, style, bystander, alpha }, ground) {
    const { pen, em } = this.surface;
    const hollow = bystander || alpha < 0.75;
    pen.beginPath();
    pen.roundRect(x1, y1, x2 - x1, y2 - y1, 0.22 * em);
    Object.assign(pen, {
      globalAlpha: hollow ? 0.72 : 1,
      fillStyle: hollow ? ground : style.colour,
    });
    pen.fill();
    Object.assign(pen, {
      globalAlpha: hollow ? 0.9 : 1,
      fillStyle: hollow ? style.colour : style.ink,
    });
    pen.fillText(text, (x1 + x2) / 2, (y1 + y2) / 2 + 0.5, x2 - x1 - 4);
  }
}
