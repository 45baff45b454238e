// Numbers as text. Python has done all the rounding: see `printed` in parts.py.

/** One number of a printed column: in full, in brief for a cell, and as a value to shade by. */
export function figure(column, at) {
  const [text, brief] = column.texts[column.index[at]];
  return { text, brief, value: text === null ? null : Number(text) };
}

export const ZERO = { text: "0", brief: "0", value: 0 };
export const ONE = { text: "1", brief: "1", value: 1 };

export const counted = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 }).format;

export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
