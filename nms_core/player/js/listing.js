// Which boxes there is space to list. A listing has `all` that count in this step, the `few` in
// focus, and the `ranks` along the matrices, where -1 stands for a box that the run does not have.

import { figure } from "./format.js";
import { FATE } from "./from-python.js";
import { isRemoved, sitsOut, upTo } from "./replay.js";

const MOST_IN_OVERVIEW = 340;
const MOST_IN_FOCUS = 12;

/** The first boxes that this step decides something about, with those that it does so by. */
function actors({ run: { events }, frame }, most) {
  const chosen = new Set();
  for (const [rank, at] of frame.touched) {
    if (chosen.size < most - 1) chosen.add(rank).add(events.by[at]);
  }
  return [...chosen];
}

/** The centre, then those that matter most to it. */
function neighbours(lane, centre, { first, second, overlap }) {
  const { frame, boxes, run, data } = lane;
  const weights = new Map([[centre, Infinity]]);
  first.forEach((one, at) => {
    if (one !== centre && second[at] !== centre) return;
    const other = one + second[at] - centre;
    const rival = !data.classAware || boxes.label[other] === boxes.label[centre];
    if (rival) weights.set(other, figure(overlap, at).value + !isRemoved(frame.fates[other]));
  });
  upTo(run.events, frame.step, (at) => {
    const [box, by] = [run.events.box[at], run.events.by[at]];
    const other = box + by - centre;
    if (box !== centre && by !== centre) return;
    if (weights.has(other)) weights.set(other, weights.get(other) + (box === centre ? 4 : 2));
  });
  return [...weights.keys()].sort((a, b) => weights.get(b) - weights.get(a));
}

export const coveredBy = (overlaps) => (overlaps.coveredSet ??= new Set(overlaps.covered));

export function ownListing(lane) {
  const { frame, centre, data, store } = lane;
  const { capacity, focusing } = store;
  const inTurn = (rank) => frame.label === null || lane.boxes.label[rank] === frame.label;
  let all = frame.order.filter((rank) => lane.passesFilter(rank) && inTurn(rank));
  if (all.length > capacity) all = all.filter((rank) => !sitsOut(frame, rank));
  const partial = data.overlaps?.partial && focusing && data.closeUp?.rank === centre;
  const closeUp = partial || !data.overlaps;
  const sent = closeUp ? data.closeUp : data;
  const covered = coveredBy(sent.overlaps);
  const known = all.filter((rank) => covered.has(rank));
  const crowded = all.length > capacity || known.length < all.length;
  const around = crowded && all.includes(centre) ? centre : -1;
  const most = Math.min(capacity, MOST_IN_FOCUS);
  const firstOf = (wanted) => {
    const isKnown = new Set(known);
    const chosen = new Set([...new Set(wanted)].filter((rank) => isKnown.has(rank)).slice(0, most));
    return known.filter((rank) => chosen.has(rank));
  };

  let [few, which] = [crowded ? known.slice(0, most) : known, "the first"];
  if (around >= 0 && !covered.has(around)) {
    [few, which] = [[around], `${lane.nameOf(around)} alone`]; // until its close-up has come
  } else if (around >= 0) {
    // Among a few, others fill the space, so that the matrices keep their size from step to step.
    const others = all.length <= 2 * MOST_IN_FOCUS ? known : [];
    few = firstOf([...neighbours(lane, around, sent.overlaps), ...others]);
    which = `${lane.nameOf(around)} and its neighbours${others.length ? " first" : ""}`;
  } else if (crowded && frame.atEnd) {
    const kept = known.filter((rank) => frame.fates[rank] === FATE.KEPT);
    [few, which] = [firstOf([...kept, ...known]), "kept boxes first"];
  } else if (crowded && frame.step > 0 && frame.touched.size) {
    [few, which] = [firstOf(actors(lane, most)), "some that this step decides"];
  }
  const focused = crowded && focusing;
  let ranks = focused ? few : known.slice(0, MOST_IN_OVERVIEW);
  // A triangle stays a triangle, even once the scores have been ranked anew.
  if (frame.stage.region !== "all") ranks = ranks.toSorted((a, b) => a - b);
  return { all, few, ranks, sent, around, which, crowded, focused };
}

/** The same boxes in every lane: `positions` are the comparison's. */
export function sharedListing(lane, positions) {
  const { frame, data, store } = lane;
  const { comparison } = store;
  const ranks = positions.map((position) => lane.exactRank(comparison.boxAt(position)));
  const crowded = positions.length < comparison.size;
  return {
    all: frame.order.filter((rank) => lane.passesFilter(rank)),
    few: ranks.filter((rank) => rank >= 0),
    ranks,
    names: positions.map((position) => comparison.nameAt(position)),
    sent: data.overlaps ? data : data.closeUp,
    around: crowded ? lane.centre : -1,
    which: "the disputed first",
    crowded,
    focused: crowded,
  };
}
