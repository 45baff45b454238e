// What each box's label says, and which boxes get one.

import { FATE } from "./from-python.js";
import { EMPHASIS, MOST_NAMED } from "./marks.js";

const FEW = 8; // boxes, which can all show their class and score
const MOST_LABELS = 24;
const MOST_TO_PICK_FROM = 60;

/** What each lane did with a disputed box: in words, if few boxes are disputed. */
function outcomes({ lanes, comparison, theme }, box) {
  const spelt = comparison.firm.size <= 2 && lanes.length <= 2;
  const outcome = (lane) => {
    const rank = lane.exactRank(box);
    const look = lane.duplicates.has(rank)
      ? "decayed"
      : lane.kept.has(rank)
        ? "kept"
        : "suppressed";
    const { symbol } = theme.fates[look];
    const short = lanes.every(({ data }) => data.title.length <= 16);
    return spelt && short ? ` ${symbol} ${lane.data.title}` : symbol;
  };
  return lanes
    .filter(({ run }) => !run.problem)
    .map(outcome)
    .join(" ");
}

/** The text now, and the widest that it will be in any step. */
function textsOf(store, mark, em) {
  const { rank, style, bounds } = mark;
  const lane = store.lead;
  const name = lane.boxes.name[rank];
  if (store.annotating) return [lane.classOf(rank).name];
  if (store.picking) {
    const text = `${name} ${lane.score(rank).text}`;
    return [store.picks.includes(mark.row) ? `☑ ${text}` : text, `☑ ${text}`];
  }
  if (mark.disputed) {
    const many = store.comparison.firm.size > FEW / 2;
    return [many ? `${style.symbol} ${name}` : `${name}: ${outcomes(store, lane.boxAt(rank))}`];
  }
  if (mark.faded) return [`${style.symbol} ${name}`];
  const waiting = lane.frame.fates[rank] === FATE.WAITING && lane.lookOf(rank) === "waiting";
  const symbol = waiting && !lane.sourceOf(rank) ? "" : `${style.symbol} `;
  const few = lane.boxes.rowCount <= FEW;
  const endsWell =
    lane.kept.has(rank) &&
    !lane.duplicates.has(rank) &&
    lane.kept.size - lane.duplicates.size <= 2 * FEW;
  const className = lane.mixed ? ` ${lane.classOf(rank).name}` : "";
  const score = store.contrasting ? "" : ` ${lane.score(rank).text}`;
  const full = `${name}${className}${score}`;
  const fits = few || (endsWell && 0.3 * em * full.length < bounds[2] - bounds[0]);
  const settled = few || !waiting; // among many, a longer label would give the end away
  const text = fits && settled && !(mark.removed && mark.usual === EMPHASIS.faint) ? full : name;
  return [symbol + text, `★ ${fits ? `${name}${className}${score && " 0.000"}` : name}`];
}

/** The marks that keep a spot for a label, in order of need. Those with a `text` show it. */
export function labelled(store, marks, em) {
  const lane = store.lead;
  const { few, around, focused } = lane.listing;
  const near = new Set(few);
  const small = lane.boxes.rowCount <= (store.picking ? MOST_TO_PICK_FROM : MOST_NAMED);
  const deserves = ({ rank, emphasis, share, disputed, faded, bounds: [x1, y1, x2, y2] }) => {
    if (emphasis >= EMPHASIS.subject || store.annotating || (store.picking && small)) return true;
    if (disputed) return true;
    if (faded) return near.has(rank);
    if (emphasis === EMPHASIS.faint)
      return lane.boxes.rowCount <= FEW || (store.comparison && near.has(rank));
    if (small) return emphasis !== EMPHASIS.kept || share >= 0.05 || lane.boxes.rowCount <= FEW;
    if ((focused && around >= 0) || store.contrasting) return near.has(rank);
    if (lane.duplicates.has(rank)) return false;
    return near.has(rank) || (emphasis >= EMPHASIS.kept && Math.max(x2 - x1, y2 - y1) > 1.5 * em);
  };
  const known = marks.filter(({ rank }) => rank >= 0);
  const lasting = ({ rank, disputed }) =>
    disputed ? 2 : Number(lane.kept.has(rank) && !lane.duplicates.has(rank));
  // In a small scene every box keeps its spot through all steps, whether or not it uses it.
  const wanted = small
    ? known.sort((a, b) => lasting(b) - lasting(a) || a.rank - b.rank)
    : known
        .filter(deserves)
        .sort((a, b) => b.usual - a.usual || b.score - a.score || a.rank - b.rank)
        .filter(({ emphasis }, at) => at < MOST_LABELS || emphasis === EMPHASIS.pointed);
  for (const mark of wanted) {
    const [text, widest = text] = textsOf(store, mark, em);
    Object.assign(mark, { text: deserves(mark) ? text : "", widest });
  }
  return wanted;
}
