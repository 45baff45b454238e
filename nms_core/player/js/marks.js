// What the scene shows of each box: how it looks, and how much it stands out.

import { inView } from "./camera.js";
import { figure } from "./format.js";
import { FATE } from "./from-python.js";
import { SLIGHT_WEIGHT, isRemoved } from "./replay.js";
import { boundsOf, turnedCorners } from "./shapes.js";

export const EMPHASIS = { faint: 0, waiting: 1, kept: 2, touched: 3, subject: 4, pointed: 5 };
const WIDTHS = [0.09, 0.2, 0.24, 0.22, 0.32, 0.28]; // em, by emphasis, for a score of 1
export const MOST_NAMED = 26; // boxes, which can all have a label
const MANY = 100;
const LEAST_DRAWN = 30;
const MOST_LAYERS = 4; // how often, on average, the boxes may cover the view
const BYSTANDER = 0.45;

/** A box looks as strong as its score. */
export const lookOfScore = (share, width) => ({
  width: width * (0.25 + 0.75 * share),
  alpha: Math.min(1, 0.3 + 1.15 * share),
});

export const sourceStyle = ({ sources }, number) => sources[number % sources.length];

function emphasisOf(lane, rank, near) {
  const { fates, touched, causes, subject, step, label, atEnd } = lane.frame;
  if (rank === subject) return EMPHASIS.subject;
  if (subject >= 0 && causes.has(rank)) return EMPHASIS.touched;
  if (fates[rank] === FATE.KEPT) return EMPHASIS.kept;
  if (label !== null && lane.boxes.label[rank] !== label) return EMPHASIS.faint;
  if (near && !near.has(rank)) return EMPHASIS.faint;
  if (touched.has(rank) && step > 0 && !atEnd) {
    const weight = figure(lane.run.events.weight, touched.get(rank)).value;
    if (!(weight > SLIGHT_WEIGHT && lane.rescores)) return EMPHASIS.touched;
  }
  return isRemoved(fates[rank]) ? EMPHASIS.faint : EMPHASIS.waiting;
}

/** How a box stands in one lane. */
function ownLook(lane, rank, palette, near) {
  const { frame } = lane;
  const look = lane.lookOf(rank);
  const source = look === "waiting" && lane.sourceOf(rank);
  return {
    emphasis: emphasisOf(lane, rank, near),
    style: source ? sourceStyle(palette, source.number) : palette.fates[look],
    removed: isRemoved(frame.fates[rank]),
    score: frame.scores[rank],
    moved: frame.moved.get(rank),
  };
}

/** How far the lanes agree about a box. */
function sharedLook(lane, rank, palette) {
  const { comparison } = lane.store;
  const position = comparison.positionOf(lane.boxAt(rank));
  const { moved, ...own } = ownLook(lane, rank, palette, null);
  const isTurn = position === comparison.attended && position >= 0;
  const isCause = comparison.findings.get(comparison.attended)?.causes.includes(position);
  const emphasis = isTurn ? EMPHASIS.subject : isCause ? EMPHASIS.touched : null;
  if (comparison.marksDisputed(position)) {
    const score = comparison.data.bestScore[position];
    return comparison.firm.has(position)
      ? { emphasis: emphasis ?? EMPHASIS.touched, style: palette.disputed, score, disputed: true }
      : {
          emphasis: emphasis ?? EMPHASIS.waiting,
          style: palette.fates.decayed,
          score,
          faded: true,
        };
  }
  const usual = own.removed
    ? EMPHASIS.faint
    : own.emphasis === EMPHASIS.touched
      ? EMPHASIS.kept
      : own.emphasis;
  const score = lane.frame.reached(rank) ? comparison.data.bestScore[position] : null;
  return { ...own, emphasis: emphasis ?? usual, score: score ?? own.score };
}

/** `box` is upright, and is turned by `angle`. */
function placed(mark, camera, box, angle, corners) {
  mark.box = camera.toScreen(box);
  mark.angle = angle ?? 0;
  mark.outline = corners
    ? camera.toScreen(corners)
    : angle
      ? turnedCorners(mark.box, angle)
      : mark.box;
  mark.bounds = mark.outline === mark.box ? mark.box : boundsOf([mark.outline]);
  return mark;
}

/** The marks that matter most, for as long as they leave the photo to be seen. */
function legible(marks, near, { width, height }) {
  let layers = 0;
  const byNeed = marks.toSorted((a, b) => b.usual - a.usual || b.score - a.score);
  return byNeed.filter(({ rank, emphasis, disputed, bounds: [x1, y1, x2, y2] }, at) => {
    layers += Math.min(1, ((x2 - x1) * (y2 - y1)) / (width * height));
    const acts = emphasis >= EMPHASIS.touched && (!disputed || emphasis > EMPHASIS.touched);
    return acts || near?.has(rank) || at < LEAST_DRAWN || layers <= MOST_LAYERS;
  });
}

function strengthen(marks, lane) {
  const thinning = marks.length > 1000 ? 0.4 : marks.length > 60 ? 0.7 : 1;
  const someoneActs = marks.some(({ usual }) => usual === EMPHASIS.subject);
  for (const mark of marks) {
    const { emphasis } = mark;
    const share = lane.share(mark.score);
    const least =
      emphasis >= EMPHASIS.subject || (mark.removed && emphasis) ? 0.65 : mark.disputed ? 0.8 : 0;
    let width = WIDTHS[emphasis] * (emphasis < EMPHASIS.touched || mark.disputed ? thinning : 1);
    if (lane.store.contrasting && emphasis < EMPHASIS.subject) width *= mark.disputed ? 1.4 : 0.6;
    Object.assign(mark, lookOfScore(Math.max(share, least), width), { share });
    mark.bystander = someoneActs && emphasis < EMPHASIS.touched;
    if (emphasis === EMPHASIS.faint)
      [mark.width, mark.alpha] = [width, (marks.length > 12 ? 0.4 : 0.65) * thinning];
    if (mark.bystander) mark.alpha = Math.max(BYSTANDER * mark.alpha, Math.min(mark.alpha, 0.28));
  }
}

/** The boxes in view, those that stand out least first; and how many rows are not among them. */
export function marksOf(store, camera, palette) {
  const { lead: lane, draft, hover, selected, pair } = store;
  const { frame, boxes, listing } = lane;
  const near =
    boxes.rowCount > MOST_NAMED && listing.focused && listing.around >= 0
      ? new Set(listing.few)
      : null;
  const pointed = [hover, selected, ...(pair ?? [])].map((box) => lane.rankOf(box));
  if (store.picking) pointed.push(...store.picks.map((row) => lane.rankOf({ row })));
  const byRow = new Map(); // a row that enters under several classes is drawn once
  for (const rank of frame.order) {
    const row = boxes.row[rank];
    const mark = store.contrasting
      ? sharedLook(lane, rank, palette)
      : ownLook(lane, rank, palette, store.comparison ? null : near);
    Object.assign(mark, { row, rank, usual: mark.emphasis });
    if (pointed.includes(rank)) mark.emphasis = EMPHASIS.pointed;
    else if (!lane.passesFilter(rank)) continue;
    else if (mark.emphasis === EMPHASIS.faint && mark.removed && !store.showRemoved) continue;
    if (draft.deleted.includes(row) || byRow.get(row)?.emphasis >= mark.emphasis) continue;
    const edited = draft.corners.get(row);
    const angle = draft.angles.get(row) ?? boxes.angle?.[rank];
    const box = edited ?? mark.moved ?? boxes.box[rank];
    byRow.set(row, placed(mark, camera, box, angle, !edited && boxes.corners?.[rank]));
  }
  for (const row of draft.newRows) {
    const look = {
      emphasis: EMPHASIS.pointed,
      usual: EMPHASIS.waiting,
      style: palette.fates.waiting,
    };
    const mark = { row, rank: -1, score: 1, ...look };
    byRow.set(row, placed(mark, camera, draft.corners.get(row), draft.angles.get(row)));
  }
  let marks = [...byRow.values()].filter(({ bounds }) => inView(camera.surface, bounds));
  if (store.focusing && marks.length > MANY) marks = legible(marks, near, camera.surface);
  strengthen(marks, lane);
  marks.reverse().sort((a, b) => a.emphasis - b.emphasis);
  return { marks, hidden: draft.count - marks.length };
}
