// Numbers that fly from their cause to their effect. The step itself is already painted whole, so
// the next one can begin at any time.

import { el } from "./dom.js";
import { figure } from "./format.js";

const FLIGHT_TIME = 480; // ms
const MOST_FLIGHTS = 12;
const NOTICEABLE_WEIGHT = 0.95;

/** The weights of this step, from their cells to the bars whose scores they multiply. */
function weightFlights(lane, matrix, scores) {
  const { events } = lane.run;
  return [...lane.frame.touched].flatMap(([rank, at]) => {
    const [row, column] = [events.by[at], rank].map((each) => matrix.cells.slots[each]);
    const [weight, bar] = [figure(events.weight, at), scores.barOf(rank)];
    const counts = weight.text !== null && weight.value < NOTICEABLE_WEIGHT;
    if (!counts || !bar || !(row >= 0 && column >= 0)) return [];
    const { left, top, width, height } = bar.node.getBoundingClientRect();
    const to = [left + width / 2, top + 0.45 * height];
    const shade = lane.store.theme.shade("decay", 1 - weight.value);
    return { text: `× ${weight.brief}`, shade, from: matrix.grid.spotOf(row, column), to };
  });
}

/** The column maxima, from under the IoU matrix to beside its rows. */
function maximaFlights(matrix) {
  const { ranks, size } = matrix.cells;
  return ranks.flatMap((rank, slot) => {
    const cell = matrix.peakCell(rank);
    const [from, to] = [matrix.grid.spotOf(size, slot), matrix.grid.spotOf(slot, size)];
    return cell.value ? { text: cell.brief, shade: cell, from, to } : [];
  });
}

export class Motion {
  node = el("div.motion", { "aria-hidden": true });

  stop() {
    clearTimeout(this.timer);
    if (this.node.firstChild) this.node.replaceChildren();
  }

  /** Measuring waits until the step is on the screen. */
  start(panels) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    this.timer = setTimeout(() => this.fly(panels.flatMap((each) => this.flightsOf(each))), 30);
  }

  flightsOf({ lane, iou, decay, scores }) {
    const { steps } = lane.run;
    const { stage, step } = lane.frame;
    if (scores?.hurried) return [];
    if (stage.peaks_by_row && !steps.stages[steps.stage[step - 1]].peaks_by_row) {
      return iou?.grid.layout ? maximaFlights(iou) : [];
    }
    const matrix = [decay, iou].find((each) => each?.grid.layout);
    return matrix && scores ? weightFlights(lane, matrix, scores) : [];
  }

  fly(flights) {
    const { left, top } = this.node.getBoundingClientRect();
    const at = ([x, y]) => `calc(${x - left}px - 50%) calc(${y - top}px - 50%)`;
    for (const { text, shade, from, to } of flights.slice(0, MOST_FLIGHTS)) {
      const chip = el("b", { style: `background:${shade.fill};color:${shade.ink}` }, text);
      const path = [
        { translate: at(from), easing: "ease-in-out" },
        { translate: at(to), opacity: 1, offset: 0.7 },
        { translate: at(to), opacity: 0 },
      ];
      this.node.appendChild(chip).animate(path, FLIGHT_TIME / 0.7).onfinish = () => chip.remove();
    }
  }
}
