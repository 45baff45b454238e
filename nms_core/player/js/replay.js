// How things stand after a step. This only applies what Python recorded: it decides nothing.

import { FATE } from "./from-python.js";

export const SLIGHT_WEIGHT = 0.9; // a weight over this is not worth pointing out
const NEVER = 2 ** 30;
const BY_BOX = { title: "", lines: [], order: "score", region: "all", axis: "column" };
export const isRemoved = (fate) => fate !== FATE.WAITING && fate !== FATE.KEPT;

/** Call `visit` with the index of each row of a table, up to and including a step. */
export function upTo(table, step, visit) {
  for (let at = 0; at < table.step.length && table.step[at] <= step; at++) visit(at);
}

function orderAt(boxes, run, frame, classAware) {
  const ranks = boxes.row.map((_, rank) => rank);
  const { order } = frame.stage;
  if (order === "input") {
    const positions = new Map();
    const positionOf = (row) => positions.get(row) ?? row;
    upTo(run.swaps, frame.step, (at) => {
      const [one, other] = run.swaps.rows[at];
      const [first, second] = [positionOf(one), positionOf(other)];
      positions.set(one, second).set(other, first);
    });
    const byRow = (a, b) => positionOf(boxes.row[a]) - positionOf(boxes.row[b]);
    return ranks.sort((a, b) => byRow(a, b) || boxes.label[a] - boxes.label[b]);
  }
  if (order === "class" && classAware) return ranks.sort((a, b) => boxes.label[a] - boxes.label[b]);
  if (order !== "current") return ranks;
  const byInput = (a, b) => boxes.row[a] - boxes.row[b] || boxes.label[a] - boxes.label[b];
  return ranks.sort((a, b) => frame.scores[b] - frame.scores[a] || byInput(a, b));
}

function emptyFrame(boxes, step, more) {
  const count = boxes.row.length;
  return {
    step,
    fates: new Uint8Array(count),
    settled: new Int32Array(count).fill(NEVER), // the step that gave each box its fate
    scores: Float64Array.from(boxes.score),
    scoredAt: new Int32Array(count).fill(-1), // the event that gave each box its score
    weighedAt: new Int32Array(count).fill(-1), // and the last that put a weight on it
    turns: new Int32Array(count).fill(NEVER), // the step of which each box was the subject
    peaks: new Map(), // rank: index in run.peaks
    moved: new Map(), // rank: box
    touched: new Map(), // rank: the event in which this step decided something about it
    causes: new Set(), // the boxes that it decided it by
    axis: null, // along which the turns so far have gone
    filled: false, // the whole decay matrix has been worked out
    reached: () => true, // whether a box's column is shown yet
    ...more,
  };
}

function applyEvent(frame, events, at, isNews) {
  const [rank, fate] = [events.box[at], events.fate[at]];
  if (fate >= 0) {
    frame.fates[rank] = fate;
    frame.settled[rank] = fate === FATE.WAITING ? NEVER : events.step[at];
  }
  if (events.score[at] !== null)
    [frame.scores[rank], frame.scoredAt[rank]] = [events.score[at], at];
  const weighs = events.weight.texts[events.weight.index[at]][0] !== null;
  if (weighs) frame.weighedAt[rank] = at;
  if (!isNews) return;
  if (weighs || !frame.touched.has(rank)) frame.touched.set(rank, at);
  frame.causes.add(events.by[at]);
}

function applyMoves(frame, moves) {
  upTo(moves, frame.step, (at) => {
    if (frame.reached(moves.box[at])) frame.moved.set(moves.box[at], moves.to[at]);
  });
}

export function replay({ boxes, run, classAware }, step) {
  const { steps, events, peaks } = run;
  const stage = steps.stages[steps.stage[step]];
  const frame = emptyFrame(boxes, step, {
    stage,
    subject: steps.subject[step],
    label: steps.label[step],
    atEnd: step > 0 && step === steps.stage.length - 1,
  });
  upTo(events, step, (at) => applyEvent(frame, events, at, events.step[at] === step));
  upTo(peaks, step, (at) => frame.peaks.set(peaks.box[at], at));
  applyMoves(frame, run.moves);
  for (let earlier = 0; earlier <= step; earlier++) {
    const { fills_decay, axis } = steps.stages[steps.stage[earlier]];
    frame.filled ||= fills_decay;
    frame.axis = axis ?? frame.axis;
    if (axis) frame.turns[steps.subject[earlier]] = earlier;
  }
  frame.order = orderAt(boxes, run, frame, classAware);
  return frame;
}

/** The whole run, but only as it concerns the boxes that have been `reached`. */
export function replayByBox({ boxes, run }, subject, reached, atEnd) {
  const { steps, events } = run;
  const more = { stage: BY_BOX, axis: "column", label: null, subject, reached, atEnd };
  const frame = emptyFrame(boxes, steps.stage.length - 1, more);
  upTo(events, frame.step, (at) => {
    if (reached(events.box[at])) applyEvent(frame, events, at, events.box[at] === subject);
  });
  applyMoves(frame, run.moves);
  frame.order = orderAt(boxes, run, frame, false);
  return frame;
}

/** The step that settled a box, or else the last. */
export function settlingStep({ run: { events, steps } }, rank) {
  const at = events.box.findLastIndex((box, index) => box === rank && events.fate[index] >= 0);
  return at < 0 ? steps.stage.length - 1 : events.step[at];
}

/** A box that was turned away before the method began. */
export function sitsOut(frame, rank) {
  const fate = frame.fates[rank];
  return frame.settled[rank] === 0 && (fate === FATE.TOO_LOW || fate === FATE.CAPPED);
}
