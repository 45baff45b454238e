// assets.py puts the real values in place of this module.

export const LESSON_CSS = "";
export const PLACE_KEYS = []; // place.KEYS
