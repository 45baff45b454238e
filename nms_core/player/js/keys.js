// The keyboard. One table gives both what the keys do and the list that the viewer can open.

import { el } from "./dom.js";
import {
  addInMiddle,
  deleteSelected,
  duplicateSelected,
  nudgeSelected,
  rewind,
  turnSelected,
} from "./edits.js";

const DIRECTIONS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

function stepBy(store, by) {
  // Before a class these are the clicker's keys, and only ↑ and ↓ go through the boxes.
  if (store.picking && !store.view.presenting) return selectBeside(store, by);
  store.pause();
  const noStep = store.picking || (by > 0 ? store.atEnd : store.step === 0);
  if (noStep) store.screen.emit("nms-beyond", { by });
  else store.advance(by);
}

function selectBeside(store, by) {
  const lane = store.lead;
  const ranks = lane.listing.all;
  const at = ranks.indexOf(lane.rankOf(store.selected));
  const next = at < 0 ? Math.min(by, 0) : (at + by) % ranks.length;
  store.select(lane.boxAt(ranks.at(next)));
  if (store.picking && store.selected) store.screen.announce(lane.summaryOf(ranks.at(next)));
}

const arrows = (prefix, act) =>
  Object.fromEntries(
    Object.entries(DIRECTIONS).map(([key, way]) => [prefix + key, (...rest) => act(way, ...rest)]),
  );
const [back, forward] = [-1, 1].map((by) => (store) => stepBy(store, by));
const chooseSelected = (store) => store.selected && store.choose(store.selected);
const zoom = (factor) => (_, camera) => camera?.move(factor);
const takeTool = (tool) => (store) => store.set({ tool });
const [undo, redo] = ["undo", "redo"].map((kind) => (store) => rewind(store, kind));

// Each row: the keys as they are shown, what they do, and the action of each key.
const WATCHING = [
  [
    "← →",
    "Previous or next step",
    { arrowleft: back, pageup: back, arrowright: forward, pagedown: forward },
  ],
  [
    "Home End",
    "First or last step",
    { home: (store) => store.goTo(0), end: (store) => store.goTo(store.last) },
  ],
  [
    "Space",
    "Play or pause",
    { " ": (store) => (store.picking ? chooseSelected(store) : store.togglePlay()) },
  ],
  [
    "↑ ↓",
    "Select another box",
    { arrowup: (store) => selectBeside(store, -1), arrowdown: (store) => selectBeside(store, 1) },
  ],
  ["Enter", "Click the selected box", { enter: chooseSelected }],
  ["Esc", "Select nothing", { escape: (store) => store.select(null) }],
  [
    "+ − 0",
    "Zoom in, out, or to the whole scene",
    { "+": zoom(1.5), "=": zoom(1.5), "-": zoom(1 / 1.5), 0: (_, camera) => camera?.showAll() },
  ],
  [
    "Alt+arrows",
    "Slide the view",
    arrows("alt+", (way, _, camera) =>
      camera?.move(
        1,
        undefined,
        way.map((n) => -60 * n),
      ),
    ),
  ],
];
const EDITING = [
  ["N", "New box", { n: addInMiddle }],
  [
    "Shift+arrows",
    "Move the box",
    arrows("shift+", (way, store) => nudgeSelected(store, way, false)),
  ],
  [
    "Ctrl+arrows",
    "Resize the box",
    arrows("ctrl+", (way, store) => nudgeSelected(store, way, true)),
  ],
  [
    "[ ]",
    "Turn the box",
    { "[": (store) => turnSelected(store, -5), "]": (store) => turnSelected(store, 5) },
  ],
  ["Ctrl+D", "Duplicate the box", { "ctrl+d": duplicateSelected }],
  ["Del", "Delete the box", { delete: deleteSelected, backspace: deleteSelected }],
  ["Ctrl+Z Ctrl+Y", "Undo or redo", { "ctrl+z": undo, "ctrl+y": redo, "ctrl+shift+z": redo }],
  [
    "V D H",
    "A drag moves, draws or pans",
    { v: takeTool("move"), d: takeTool("draw"), h: takeTool("pan") },
  ],
];
const shortcutsOf = (store) => [...WATCHING, ...(store.view.editable ? EDITING : [])];

const TYPING =
  "select, textarea, [contenteditable], input:not([type=range], [type=radio], [type=checkbox])";
const STEERING = "input, [role=slider], [role=radio], [role=tab], [role=option], [role=grid]";

/** Whether a key is meant for the control that has the focus. A clicker's keys seldom are. */
function isTaken(target, key) {
  if (target.matches(TYPING)) return true;
  if (key === " " || key === "enter") return target.matches("button, a, input, summary");
  return /^(arrow|home|end)/.test(key) && target.matches(STEERING);
}

/** Outside the player, with a control in focus, only the keys that step are the player's. */
export function isForPlayer(event) {
  const path = event.composedPath();
  if (path.some((node) => node.matches?.("[role=dialog], [role=listbox], dialog"))) return false;
  const idle = path[0].matches("body, section[tabindex]");
  return idle || /^(ArrowLeft|ArrowRight|PageUp|PageDown)$/.test(event.key);
}

export function pressKey(store, camera, event) {
  const key = event.key?.toLowerCase();
  if (!key || event.defaultPrevented || isTaken(event.composedPath()[0], key)) return;
  const shifted = event.shiftKey && /^[a-z]/.test(key);
  const held = [
    (event.ctrlKey || event.metaKey) && "ctrl",
    event.altKey && "alt",
    shifted && "shift",
  ];
  const name = [...held.filter(Boolean), key].join("+");
  const act = shortcutsOf(store).find(([, , actions]) => Object.hasOwn(actions, name))?.[2][name];
  if (!act) return;
  event.preventDefault();
  event.stopPropagation();
  act(store, camera);
}

export function shortcutList(store) {
  const rows = shortcutsOf(store).flatMap(([keys, purpose]) => [
    el("dt", {}, ...keys.split(" ").map((key) => el("kbd", {}, key))),
    el("dd", {}, purpose),
  ]);
  return el(
    "div.shortcuts",
    { popover: "auto" },
    el("strong", {}, "Keyboard"),
    el("dl", {}, ...rows),
  );
}
