// The photo, or a dotted sheet where there is none, under a canvas.

import { el, setAttribute, setShown } from "./dom.js";
import { PALETTES } from "./from-python.js";

/** Bright lines with a dark casing show on any photo, whatever the theme. */
export const paletteOn = (store) => (store.data.backdrop.photo ? PALETTES.photo : store.theme);

export class Photo {
  image = el("img", { alt: "", draggable: false });
  node = el("div.sheet", {}, this.image);

  place({ photo, width, height }, { left, top, scale }) {
    const size = `width:${width * scale}px;height:${height * scale}px`;
    setAttribute(this.node, "style", `left:${left}px;top:${top}px;${size}`);
    if (this.source !== photo) setAttribute(this.image, "src", (this.source = photo));
    setShown(this.image, photo);
  }
}
