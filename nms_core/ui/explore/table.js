// The boxes as a table (see player/box_table.py). Its edits go through the player, as a drag's do:
// so they can be undone, outlast an outage, and need nothing from this table once it has closed.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class BoxTable {
  constructor() {
    const turn = (by) => () => this.store.link.tell("table", this.table.page + by);
    this.earlier = element("button", { onclick: turn(-1) }, "Earlier rows");
    this.later = element("button", { onclick: turn(1) }, "Later rows");
    this.place = element("span");
    this.problem = element("p", { role: "alert" });
    this.grid = element("table", { ariaLabel: "Boxes" });
    const add = element("button", { onclick: () => this.add() }, "Add a box");
    const foot = element("footer", {}, add, this.place, this.earlier, this.later);
    this.node = element("section", {}, element("div", {}, this.grid), this.problem, foot);
  }

  /** The player may come after this table, or take the place of another page's. */
  askPlayer() {
    this.store = document.querySelector("nms-player")?.store;
    if (this.store?.link.state.table < 0) this.store.link.tell("table", 0);
  }

  /** Rows are numbered as in the last reply, which deletions on their way will change. */
  edit(row, change) {
    const { draft } = this.store;
    if (!draft.unsure && !draft.deleted.includes(row)) this.store.edit({ ...change, row: draft.positionOf(row) });
  }

  add() {
    const { width, height } = this.store.data.backdrop;
    const box = [0, 0, Math.ceil(width / 4), Math.ceil(height / 4)];
    this.store.edit({ kind: "add", box, at: this.store.draft.count });
    this.store.link.tell("table", this.table.pages); // the last page, even if that is a new one
  }

  commit(input) {
    if (!input?.typed) return;
    input.typed = false;
    this.edit(input.row, { kind: "cell", name: input.name, value: input.value });
  }

  cell(row, name, label) {
    const input = element("input", { row, name, ariaLabel: label, autocomplete: "off" });
    input.oninput = () => (input.typed = true);
    input.onfocus = () => input.select();
    input.onblur = () => this.commit(input);
    input.onkeydown = (event) => {
      if (event.key === "Escape") input.typed = false;
      if (event.key === "Enter") this.commit(input);
      const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (by) this.inputs.find((other) => other.row === row + by && other.name === name)?.focus();
    };
    return input;
  }

  build({ first, names, columns }) {
    const inputs = names.map((box, at) => columns.map((name) => this.cell(first + at, name, `${name} of box ${box}`)));
    const line = (box, at) => {
      // The rows move up under the pointer, so a double click must not delete the next one too.
      const onclick = ({ detail }) => detail < 2 && this.edit(first + at, { kind: "delete" });
      const remove = element("button", { ariaLabel: `Delete box ${box}`, onclick }, "Delete");
      const cells = [...inputs[at], remove].map((content) => element("td", {}, content));
      return element("tr", {}, element("th", { scope: "row" }, box), ...cells);
    };
    const heads = ["box", ...columns, ""].map((name) => element("th", { scope: "col" }, name));
    this.inputs = inputs.flat();
    this.grid.replaceChildren(element("tr", {}, ...heads), ...names.map(line));
  }

  show({ table, notice }) {
    this.askPlayer();
    if (!table) return;
    const shape = String([table.names, table.columns]);
    if (shape !== this.shape) {
      this.commitAll();
      this.build(table);
    }
    Object.assign(this, { table, shape });
    if (!this.store.link.pending.length) {
      table.cells.flat().forEach((text, at) => {
        const input = this.inputs[at];
        if (!input.typed && input.value !== text) input.value = text;
      });
    }
    this.problem.textContent = notice && `${notice} That cell is unchanged.`;
    this.place.textContent = table.pages > 1 ? `Page ${table.page + 1} of ${table.pages}` : "";
    Object.assign(this.earlier, { hidden: table.pages < 2, disabled: table.page === 0 });
    Object.assign(this.later, { hidden: table.pages < 2, disabled: table.page === table.pages - 1 });
  }

  commitAll() {
    this.inputs?.forEach((input) => this.commit(input));
  }
}

export default function ({ parentElement }) {
  if (parentElement.querySelector("section")) return;
  const table = new BoxTable();
  const listening = new AbortController();
  const { signal } = listening;
  parentElement.append(table.node);
  addEventListener("nms-reply", ({ detail }) => table.show(detail.payload), { signal });
  // A click outside closes the menu, and a field that is taken away gets no blur.
  addEventListener("pointerdown", () => table.commitAll(), { signal, capture: true });
  table.askPlayer();
  return () => {
    table.commitAll();
    listening.abort();
    table.node.remove();
    table.store?.link.tell("table", -1);
  };
}
