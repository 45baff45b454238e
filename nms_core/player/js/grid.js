// A table of shaded cells on a canvas, which prints its values when they fit.
//
// A model has `rows` and `columns` (headings: { text, colour, cue, lit, turn, dim, badge }) and
// `cell(row, column)`, which gives null or { text, brief, sign, fill, ink, faint, quiet, mark }. A `footer`
// or `side` (its title) is one more row or column, set a little apart; `null` only keeps space for
// one. `pitch` fixes the rows' height, in em. Its `edition` changes when its values do.

import { el, setAttribute } from "./dom.js";
import { clamp } from "./format.js";
import { Surface } from "./surface.js";

const LEAST_PRINTED = 1.15; // em
export const COLUMN_HEADING = 1.3; // em
const LARGEST_CELL = 5.5; // em
const GAP = 0.3; // em, before a footer or a side
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export class Grid {
  cursor = null;

  /** `point(row, column)` gives the text for a cell; -1 is a heading, and no arguments is nowhere. */
  constructor(store, testid, point, choose) {
    Object.assign(this, { store, point });
    this.node = el("div.grid", {
      role: "application",
      tabindex: 0,
      "data-testid": testid,
      onpointermove: (event) => this.visit(this.cellAt(event)),
      onpointerdown: (event) => this.visit(this.cellAt(event)),
      onpointerleave: (event) => event.pointerType !== "touch" && this.visit(null),
      onmousedown: (event) => event.preventDefault(), // the arrow keys go on stepping
      onclick: (event) => this.cellAt(event) && choose(...this.cellAt(event)),
      onblur: () => this.visit(null),
      onkeydown: (event) => this.press(event, choose),
    });
    this.surface = new Surface(this.node, () => store.screen?.paintSoon());
  }

  /** How many rows and columns can be printed, beside headings so many em wide. */
  capacity(headingWidth, extraRows = 0, extraColumns = 0, cell = LEAST_PRINTED) {
    const { width, height, em } = this.surface;
    const fit = (length, extra) => Math.floor((length / em - GAP * extra) / cell) - extra;
    return [
      fit(height - COLUMN_HEADING * em, extraRows),
      fit(width - headingWidth * em, extraColumns),
    ];
  }

  cellAt(event) {
    if (!this.layout) return null;
    const [x, y] = this.surface.pointOf(event);
    const { left, top, wide, high } = this.layout;
    const { rows, columns, footer, side } = this.model;
    const row = Math.max(-1, Math.floor((y - top) / high));
    const column = Math.max(-1, Math.floor((x - left) / wide));
    const inside = row < rows.length + !!footer && column < columns.length + !!side;
    return inside && row + column > -2 ? [row, column] : null;
  }

  visit(cell, again = false) {
    if (!again && String(cell) === String(this.cursor)) return;
    if (!this.layout) cell = null;
    this.cursor = cell;
    this.store.leaveGrid = () => this.visit(null);
    const lines = cell ? this.point(...cell) : this.point();
    if (!cell) return this.store.screen?.tip(null);
    this.store.screen.tip(lines, this.spotOf(...cell), this.layout.high / 2);
    this.store.screen.paintSoon();
    return lines;
  }

  press(event, choose) {
    const { rows, columns } = this.model ?? {};
    if (event.key === "Enter" && this.cursor) choose(...this.cursor);
    else if (event.key in ARROWS && rows?.length && columns.length) {
      const [[row, column], [down, across]] = [this.cursor ?? [-1, -1], ARROWS[event.key]];
      const next = [
        clamp(row + down, 0, rows.length - 1),
        clamp(column + across, 0, columns.length - 1),
      ];
      this.store.screen.announce(this.visit(next)?.join(" "));
    } else return;
    event.preventDefault();
  }

  rectangle(row, column) {
    const { left, top, wide, high, gap } = this.layout;
    const { rows, columns } = this.model;
    const x = left + column * wide + (column === columns.length) * gap;
    return [x, top + row * high + (row === rows.length) * gap, wide, high];
  }

  /** Where a cell's middle is on the screen. */
  spotOf(row, column) {
    const { left, top } = this.surface.canvas.getBoundingClientRect();
    const [x, y, wide, high] = this.rectangle(row, column);
    return [left + x + wide / 2, top + y + high / 2];
  }

  draw(model) {
    const { surface } = this;
    const pen = surface.begin();
    // What a resting pointer was told is out of date after a step.
    if (this.cursor && model.edition !== this.model.edition)
      queueMicrotask(() => this.visit(this.cursor, true));
    this.model = model;
    setAttribute(this.node, "aria-label", model.label);
    if (!pen || !model.rows.length || !model.columns.length) return (this.layout = null);
    const { em, width, height } = surface;
    const [below, beside] = [model.footer, model.side].map((title) => Number(title !== undefined));
    const [left, top, gap] = [model.headingWidth * em, COLUMN_HEADING * em, GAP * em];
    let wide = Math.min(
      (width - left - 1 - beside * gap) / (model.columns.length + beside),
      LARGEST_CELL * em,
    );
    let high = Math.min(
      (height - top - 1 - below * gap) / (model.rows.length + below),
      LARGEST_CELL * em,
    );
    if (model.pitch) high = model.pitch * em;
    else if (model.square) wide = high = Math.min(wide, high);
    else [wide, high] = [Math.min(wide, 5 * em), Math.min(high, 3 * em)];
    this.layout = { left, top, wide, high, gap };
    this.drawCells(pen);
    this.drawHeadings(pen);
  }

  drawCells(pen) {
    const { model, surface, store } = this;
    const { wide, high } = this.layout;
    const { em } = surface;
    const prints = Math.min(wide, high) >= (LEAST_PRINTED - 0.05) * em;
    const roomy = wide >= 2.4 * em;
    const seam = wide > 6 ? 1 : 0;
    const marks = [];
    surface.font(Math.min(wide * (roomy ? 0.37 : 0.56), high * 0.68, (roomy ? 1.3 : 1) * em), 500);
    pen.textAlign = "center";
    for (let row = 0; row < model.rows.length + !!model.footer; row++) {
      for (let column = 0; column < model.columns.length + !!model.side; column++) {
        const cell = model.cell(row, column);
        if (!cell) continue;
        const [x, y] = this.rectangle(row, column);
        const [x1, y1] = [Math.round(x), Math.round(y)];
        const size = [Math.round(x + wide) - x1 - seam, Math.round(y + high) - y1 - seam];
        pen.globalAlpha = cell.faint ? 0.3 : 1;
        pen.fillStyle = cell.fill;
        pen.fillRect(x1, y1, ...size);
        if (cell.mark) marks.push([cell.mark, x1, y1, ...size]);
        if (!prints || !(cell.brief || cell.sign)) continue;
        pen.globalAlpha = cell.quiet || cell.faint ? 0.85 : 1;
        pen.fillStyle = cell.faint || cell.quiet ? store.theme.muted : cell.ink;
        const text =
          roomy && cell.value % 1 && cell.text.length <= 4 ? cell.text : (cell.sign ?? cell.brief);
        pen.fillText(text, x1 + size[0] / 2, y1 + size[1] / 2 + 0.5, size[0] - 1);
      }
    }
    pen.globalAlpha = 1;
    const [right, bottom] = this.rectangle(model.rows.length - 1, model.columns.length - 1);
    const { left, top } = this.layout;
    const frame = ({ lit, turn }, ...rectangle) => {
      if (turn) marks.unshift([store.theme.fates.sentinel.colour, ...rectangle]);
      if (lit) marks.push([store.theme.accent, ...rectangle]);
    };
    model.rows.forEach((heading, at) =>
      frame(heading, left - 1, top + at * high - 1, right + wide - left + 1, high + 1),
    );
    model.columns.forEach((heading, at) =>
      frame(heading, left + at * wide - 1, top - 1, wide + 1, bottom + high - top + 1),
    );
    if (model.cursor) marks.push([store.theme.text, ...this.rectangle(...model.cursor)]);
    pen.lineWidth = clamp(wide / 14, 1, 0.15 * em);
    for (const [colour, ...rectangle] of marks) {
      pen.strokeStyle = colour;
      pen.strokeRect(...rectangle);
    }
  }

  drawHeadings(pen) {
    const { model, surface, store } = this;
    const { left, top, wide, high, gap } = this.layout;
    const size = clamp(Math.min(wide, high) * 0.62, 0.72 * surface.em, surface.em);
    const write = ({ text, colour, cue, lit, turn, dim, badge }, x, y, width, tight) => {
      if (tight && !lit && !turn) return;
      if (badge) {
        const span = Math.min(pen.measureText(text).width, width);
        const start = x - (pen.textAlign === "right" ? span : span / 2);
        Object.assign(pen, { globalAlpha: 1, fillStyle: badge.colour });
        pen.beginPath();
        pen.roundRect(start - 2, y - 0.6 * size, span + 4, 1.15 * size, 3);
        pen.fill();
      }
      pen.fillStyle = badge ? badge.ink : lit ? store.theme.accent : (colour ?? store.theme.text);
      pen.globalAlpha = dim && !lit ? 0.75 : 1;
      pen.fillText(text, x, y, tight ? undefined : width);
      if (!cue) return;
      pen.fillStyle = cue.colour;
      pen.fillText(cue.symbol, size * 0.75, y, size * 0.7);
    };
    surface.font(size, 650);
    pen.textAlign = "right";
    model.rows.forEach((heading, at) => {
      const width = left - 4 - (heading.cue ? size * 0.8 : 0);
      write(heading, left - 4, top + (at + 0.5) * high, width, high < size * 0.85);
    });
    const letters = Math.max(...model.columns.map(({ text }) => text.length));
    surface.font(clamp(wide / (0.75 * letters), 0.68 * surface.em, size), 650);
    pen.textAlign = "center";
    model.columns.forEach((heading, at) =>
      write(
        { ...heading, cue: null },
        left + (at + 0.5) * wide,
        top / 2,
        wide - 1,
        wide < size * 0.85,
      ),
    );
    surface.font(Math.min(size, 0.8 * surface.em), 650);
    const title = (text) => ({ text, colour: store.theme.muted });
    const [x, y] = [
      left + (model.columns.length + 0.5) * wide,
      top + (model.rows.length + 0.5) * high,
    ];
    if (model.side) write(title(model.side), x + gap / 2, top / 2, wide + gap);
    pen.textAlign = "right";
    if (model.footer) write(title(model.footer), left - 3, y + gap, left - 3);
    pen.globalAlpha = 1;
  }
}
