// The method as pseudocode or as NumPy, with the current lines lit; its formula or its variables.

import { Switch, el, refill, setAttribute, setShown, setText, textButton } from "./dom.js";

const COPIED_TIME = 1500; // ms

/** Where the page is not served securely there is no clipboard API, but selected text can be copied. */
async function copy(text, holder) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const field = holder.appendChild(el("textarea.unseen", {}, text));
    field.select();
    const done = document.execCommand("copy");
    field.remove();
    return done;
  }
}

export class Code {
  constructor(lane) {
    const { store } = lane;
    this.lane = lane;
    const choices = [
      [false, "Pseudocode", "The method in words"],
      [true, "NumPy", "The method as Python that runs"],
    ];
    this.form = new Switch("Form of the code", choices, (showListing) =>
      store.set({ showListing }),
    );
    this.copier = textButton(
      "Copy",
      "Copy this code, with an example that runs",
      () => this.copy(),
      "copy",
    );
    this.lines = el("ol");
    this.formula = el("p.formula", { "data-testid": "nms-formula" });
    this.variables = el("dl.variables", { "data-testid": "nms-variables" });
    this.buttons = el("div.code-buttons", {}, this.form.node, this.copier);
    const aside = el("div.code-aside", {}, this.buttons, this.formula);
    const testid = { "data-testid": "nms-pseudocode" };
    this.node = el("div.code", testid, aside, this.lines, this.variables);
  }

  get listing() {
    return this.lane.store.showListing ? this.lane.data.listing : null;
  }

  async copy() {
    const text = this.copier.lastChild;
    text.data = (await copy(this.listing.code, this.node)) ? "Copied" : "Not allowed here";
    this.lane.store.screen.announce(text.data);
    setTimeout(() => (text.data = "Copy"), COPIED_TIME);
  }

  paint() {
    const { listing } = this;
    const { data, frame } = this.lane;
    const lines = listing?.lines ?? data.pseudocode;
    const lit = listing ? listing.lit[listing.litAt[frame.step]] : frame.stage.lines;
    const item = (line) => el("li", { style: `--indent:${Math.max(0, line.search(/\S/))}` }, line);
    refill(this.lines, lines.join("\n"), () => lines.map(item));
    setAttribute(this.lines, "aria-label", listing ? "NumPy" : "Pseudocode");
    [...this.lines.children].forEach((line, number) =>
      setAttribute(line, "aria-current", lit?.includes(number) ? "step" : null),
    );
    const variables = Object.entries(listing?.variables[frame.step] ?? {});
    refill(this.variables, variables.join(), () =>
      variables.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
    );
    this.form.show(Boolean(listing));
    setText(this.formula, data.formula);
    setShown(this.buttons, data.listing);
    setShown(this.copier, listing);
    setShown(this.formula, !listing);
    setShown(this.variables, listing);
  }
}
