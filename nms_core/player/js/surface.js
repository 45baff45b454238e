// A canvas that fills its holder, sharp on any screen, and drawn on in CSS pixels.

import { el } from "./dom.js";

const MOST_WIDTHS = 2000;

export class Surface {
  widths = new Map();

  constructor(holder, repaint) {
    this.canvas = holder.appendChild(el("canvas", { "aria-hidden": true }));
    this.pen = this.canvas.getContext("2d");
    Object.assign(this, { width: 0, height: 0, em: 14, family: "sans-serif" });
    // Measured here and not while painting, where it would force a layout in every step.
    new ResizeObserver(([{ contentRect }]) => {
      const { fontSize, fontFamily } = getComputedStyle(holder);
      Object.assign(this, { width: contentRect.width, height: contentRect.height });
      Object.assign(this, { em: parseFloat(fontSize) || 14, family: fontFamily });
      repaint();
    }).observe(holder);
  }

  /** A clean sheet, or null while there is no room to draw. */
  begin() {
    const { canvas, pen } = this;
    const [width, height] = [this.width, this.height].map((n) => Math.round(n * devicePixelRatio));
    if (!width || !height) return null;
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      this.lastFont = null;
    }
    pen.setTransform(width / this.width, 0, 0, height / this.height, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    pen.textBaseline = "middle";
    return pen;
  }

  font(size, weight = 400) {
    // Setting it makes the browser bring the whole page's styles up to date.
    const font = `${weight} ${Math.round(size * 2) / 2}px ${this.family}`;
    if (font !== this.lastFont) this.pen.font = this.lastFont = font;
  }

  widthOf(text) {
    const key = `${this.lastFont} ${document.fonts.status} ${text}`;
    if (this.widths.size > MOST_WIDTHS) this.widths.clear();
    if (!this.widths.has(key)) this.widths.set(key, this.pen.measureText(text).width);
    return this.widths.get(key);
  }

  pointOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }
}
