// The boxes as the viewer has left them: Python's, with the edits that it has not yet confirmed.
// Rows keep Python's numbers here, and new boxes follow them.

export class Draft {
  constructor(rowCount, pending) {
    this.rowCount = rowCount;
    this.corners = new Map(); // by row: the box before it is turned
    this.angles = new Map();
    this.deleted = []; // in rising order
    this.count = rowCount;
    // What an undo will bring back is not known here, so no row can be trusted until it has.
    this.unsure = pending.some(({ kind }) => kind === "undo" || kind === "redo");
    for (const { kind, row, at, box, angle } of pending) {
      if (kind === "add" || kind === "duplicate") {
        this.place(this.rowFor(at), box, angle);
        this.count = Math.max(this.count, at + 1);
      } else if (kind === "move") {
        this.place(this.rowFor(row), box, angle);
      } else if (kind === "delete") {
        this.corners.delete(this.rowFor(row));
        this.deleted = [...this.deleted, this.rowFor(row)].sort((a, b) => a - b);
        this.count--;
      }
    }
  }

  place(row, box, angle) {
    this.corners.set(row, box);
    if (angle !== undefined) this.angles.set(row, angle);
  }

  /** The number that a row will have once the pending edits are applied. */
  positionOf(row) {
    return row - this.deleted.filter((gone) => gone < row).length;
  }

  rowFor(position) {
    return this.deleted.reduce((row, gone) => row + (gone <= row), position);
  }

  get newRows() {
    return [...this.corners.keys()].filter((row) => row >= this.rowCount);
  }
}
