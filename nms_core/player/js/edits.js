// The edits that the pointer, the keyboard and the buttons all make.

const NUDGE = 0.01; // of the scene's longer side

function longerSide({ data: { backdrop } }) {
  return Math.max(backdrop.width, backdrop.height);
}

/** In order, and to whole pixels or their like, so that sums can be checked by hand. */
export function tidied(store, [x1, y1, x2, y2]) {
  const scale = 10 ** Math.max(0, Math.ceil(Math.log10(100 / longerSide(store))));
  const sides = [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
  return sides.map((side) => Math.round(side * scale) / scale);
}

/** Slide a box by whole steps, which keeps its size. */
export function shifted(store, corners, across, down) {
  const [dx, dy] = tidied(store, [across, down, across, down]);
  return corners.map((side, at) => Number((side + (at % 2 ? dy : dx)).toPrecision(12)));
}

export function cornersOfRow(store, row) {
  const [lane] = store.lanes;
  return store.draft.corners.get(row) ?? lane.cornersOf(row);
}

function angleOfRow(store, row) {
  const [lane] = store.lanes;
  return store.draft.angles.get(row) ?? lane.boxes.angle?.[lane.rankOf({ row })];
}

/** An edit that adds a box of the class in view, or of the one selected. It selects the new box. */
export function newBox(store, kind = "add", row = 0) {
  const { draft } = store;
  const label = store.classFilter ?? store.selected?.label ?? null;
  store.select({ row: draft.rowFor(draft.count), label }, true);
  return { kind, row, at: draft.count, label };
}

export function addInMiddle(store) {
  const { width, height } = store.data.backdrop;
  const box = tidied(store, [0.35 * width, 0.3 * height, 0.6 * width, 0.65 * height]);
  store.edit({ ...newBox(store), box });
}

/** Do something to the selected box, given its row once pending edits are in, and its corners. */
function withSelected(store, act) {
  const corners = store.selected && cornersOfRow(store, store.selected.row);
  if (corners && !store.draft.unsure) act(store.draft.positionOf(store.selected.row), corners);
}

export function duplicateSelected(store) {
  withSelected(store, (row, corners) => {
    const [x1, y1, x2, y2] = corners;
    const box = shifted(store, corners, (x2 - x1) / 10, (y2 - y1) / 10);
    const angle = angleOfRow(store, store.selected.row);
    store.edit({ ...newBox(store, "duplicate", row), box, angle });
  });
}

export function deleteSelected(store) {
  withSelected(store, (row) => {
    store.set({ selected: null, hover: null });
    store.edit({ kind: "delete", row });
  });
}

export function nudgeSelected(store, [across, down], resize) {
  withSelected(store, (row, corners) => {
    const step = NUDGE * longerSide(store);
    const moved = shifted(store, corners, across * step, down * step);
    const box = resize ? [...corners.slice(0, 2), ...moved.slice(2)] : moved;
    if (box[2] > box[0] && box[3] > box[1]) store.edit({ kind: "move", row, box });
  });
}

export function turnSelected(store, degrees) {
  withSelected(store, (row, box) => {
    const angle = (angleOfRow(store, store.selected.row) ?? 0) + (degrees * Math.PI) / 180;
    store.edit({ kind: "move", row, box, angle });
  });
}

/** Set the selected box's score, class or objectness. */
export function changeSelected(store, change) {
  const [lane] = store.lanes;
  const label = lane.labelOf(store.selected);
  withSelected(store, (row) => store.edit({ ...change, row, label }));
}

export function rewind(store, kind) {
  store.selected = null;
  store.edit({ kind });
}
