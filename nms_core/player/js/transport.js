// The step controls.

import {
  Switch,
  el,
  icon,
  iconButton,
  refill,
  setAttribute,
  setShown,
  setText,
  setValue,
} from "./dom.js";

const SPEEDS = [0.5, 1, 2, 4, 16];

export const stepText = ({ step, last }) => `Step ${step + 1} of ${last + 1}`;

function stepper(store, name, label, key, move) {
  const press = () => {
    store.pause();
    move();
  };
  return iconButton(name, label, press, key ? `${label} (${key})` : label);
}

export class Transport {
  constructor(store) {
    this.store = store;
    this.backwards = [
      stepper(store, "first", "First step", "Home", () => store.goTo(0)),
      stepper(store, "back", "Previous step", "←", () => store.advance(-1)),
    ];
    this.forwards = [
      stepper(store, "next", "Next step", "→", () => store.advance(1)),
      stepper(store, "last", "Last step", "End", () => store.goTo(store.last)),
    ];
    this.forwards[0].classList.add("next");
    this.forwards[0].prepend("Next");
    this.play = iconButton("play", "Play", () => store.togglePlay(), "Play or pause (Space)");
    const onchange = ({ target }) => store.set({ speed: Number(target.value) });
    this.speed = el(
      "select",
      { "aria-label": "Speed", title: "How fast it plays", onchange },
      ...SPEEDS.map((value) => el("option", { value }, `${value}×`)),
    );
    const oninput = ({ target }) => {
      store.pause();
      store.goTo(target.valueAsNumber - 1);
    };
    this.scrubber = el("input", { type: "range", min: 1, "aria-label": "Step", oninput });
    this.counter = el("span.counter", { "data-testid": "nms-step" });
    const choices = [
      [true, "Together", "Go box by box, and see what each method does with it"],
      [false, "Apart", "Follow each method through its own steps"],
    ];
    this.together = new Switch("How the methods step", choices, (byBox) => store.set({ byBox }));
    this.node = el(
      "div.transport",
      {},
      el("div.buttons", {}, ...this.backwards, ...this.forwards, this.play, this.speed),
      el("div.position", {}, this.scrubber, this.counter),
      store.comparison && this.together.node,
    );
  }

  paint() {
    const { store, scrubber } = this;
    const { step, last, atEnd } = store;
    for (const button of this.backwards) setAttribute(button, "aria-disabled", step === 0);
    for (const button of this.forwards) setAttribute(button, "aria-disabled", atEnd);
    refill(this.play, store.playing, () => [icon(store.playing ? "pause" : "play")]);
    setAttribute(this.play, "aria-label", store.playing ? "Pause" : "Play");
    setAttribute(scrubber, "max", last + 1);
    setAttribute(scrubber, "aria-valuetext", stepText(store));
    setValue(scrubber, step + 1);
    scrubber.style.setProperty("--share", step / (last || 1));
    setText(this.counter, stepText(store));
    setValue(this.speed, store.speed);
    this.together.show(store.byBox);
  }
}

/** A lane's name and result, where there are several; and its own buttons, when they are apart. */
export class LaneHeading {
  constructor(lane) {
    const { store } = lane;
    this.lane = lane;
    [this.title, this.summary, this.counter] = [el("strong"), el("span.summary"), el("span.note")];
    const move = (by) => () => {
      store.pictured = lane.index;
      store.advance(by, [lane]);
    };
    this.buttons = [
      stepper(store, "back", "Back", "", move(-1)),
      stepper(store, "next", "Forward", "", move(1)),
    ];
    const pieces = [this.title, this.summary, this.counter, ...this.buttons];
    this.node = el("div.lane-heading", { "data-testid": "nms-lane" }, ...pieces);
  }

  paint() {
    const { data, store, step, last } = this.lane;
    setText(this.title, data.title);
    setText(this.summary, this.lane.summary);
    setShown(this.summary, store.together);
    setText(this.counter, `${step + 1} / ${last + 1}`);
    setShown(this.counter, !store.together);
    ["Back", "Forward"].forEach((word, at) => {
      setShown(this.buttons[at], !store.together);
      setAttribute(this.buttons[at], "aria-label", `${word} in ${data.title}`);
    });
  }
}
