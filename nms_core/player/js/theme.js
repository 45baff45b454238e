// The palette in force, as colours for canvases and as variables for the style sheet.

import { clamp } from "./format.js";
import { PALETTES } from "./from-python.js";

const SHADES = 64;
const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
const isDark = ([red, green, blue]) => 0.2126 * red + 0.7152 * green + 0.0722 * blue < 128;

function shadesOf(stops) {
  return Array.from({ length: SHADES + 1 }, (_, shade) => {
    const position = (shade / SHADES) * (stops.length - 1);
    const below = Math.min(Math.floor(position), stops.length - 2);
    const [from, to] = [channels(stops[below]), channels(stops[below + 1])];
    const mixed = from.map((value, at) =>
      Math.round(value + (to[at] - value) * (position - below)),
    );
    return { fill: `rgb(${mixed})`, ink: isDark(mixed) ? "#ffffff" : "#000000" };
  });
}

/** Streamlit's theme where there is one, or else the system's. */
export function themeAround(node) {
  const background = getComputedStyle(node).getPropertyValue("--st-background-color").trim();
  const dark = background
    ? isDark(channels(background))
    : matchMedia("(prefers-color-scheme: dark)").matches;
  return dark ? "dark" : "light";
}

export class Theme {
  constructor(name) {
    Object.assign(this, PALETTES[name], { name });
    this.shades = { overlap: shadesOf(this.scales.overlap), decay: shadesOf(this.scales.decay) };
  }

  shade(scale, share) {
    return this.shades[scale][Math.round(clamp(share, 0, 1) * SHADES)];
  }

  series(number) {
    return this.categories[number % this.categories.length];
  }

  applyTo(node) {
    node.style.colorScheme = this.name;
    for (const name of ["background", "surface", "text", "muted", "grid", "accent"]) {
      node.style.setProperty(`--${name}`, this[name]);
    }
    for (const [name, { colour, ink }] of Object.entries({
      ...this.fates,
      disputed: this.disputed,
    })) {
      node.style.setProperty(`--${name}`, colour);
      node.style.setProperty(`--on-${name}`, ink);
    }
  }
}
