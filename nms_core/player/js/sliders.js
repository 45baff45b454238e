// A method's main settings. Results follow while a slider is still being dragged.

import { Switch, el, refill, setAttribute, setText, setValue } from "./dom.js";

class Slider {
  constructor({ label, help, slider: [min, max, step], ends, optional }, set, settle) {
    const oninput = ({ target }) =>
      set(optional && target.valueAsNumber === min ? null : target.valueAsNumber);
    const attributes = { type: "range", min, max, step, "aria-label": label };
    this.input = el("input", { ...attributes, oninput, onchange: settle, onblur: settle });
    this.input.addEventListener("pointerup", settle);
    this.value = el("b");
    this.node = el(
      "div.control.slider",
      { title: help },
      el("span.label", {}, label),
      this.input,
      this.value,
      ends &&
        el("div.ends.note", {}, el("span", {}, `← ${ends[0]}`), el("span", {}, `${ends[1]} →`)),
    );
  }

  show(value) {
    const { input } = this;
    const exact = value !== null && Number(value.toFixed(2)) === value;
    setText(this.value, value === null ? "off" : exact ? value.toFixed(2) : String(value));
    setAttribute(input, "aria-valuetext", this.value.textContent);
    setValue(input, value ?? input.min);
    input.style.setProperty("--share", (input.value - input.min) / (input.max - input.min));
  }
}

class Choice {
  constructor({ label, help, choices }, set, settle) {
    const text = (choice) => ({ true: "on", false: "off" })[choice] ?? String(choice);
    const options = choices.map((choice) => [choice, text(choice), help]);
    this.choices = new Switch(label, options, (choice) => {
      set(choice);
      settle();
    });
    this.node = el(
      "div.control.choice",
      { title: help },
      el("span.label", {}, label),
      this.choices.node,
    );
  }

  show(value) {
    this.choices.show(value);
  }
}

export class Sliders {
  constructor(lane) {
    this.lane = lane;
    this.controls = new Map();
    this.node = el("div.sliders");
  }

  build(control) {
    const { store, index } = this.lane;
    const gesture = store.link.newGesture();
    const set = (value) => {
      store.pause();
      // Nothing has happened yet in the first step, so the effect shows only at the end.
      if (store.step === 0) store.goTo(store.last);
      store.link.state.settled = false;
      store.edit({ kind: "set", lane: index, name: control.name, value }, gesture);
      this.paint();
    };
    const settle = () => store.link.tell("settled", true);
    return new (control.slider ? Slider : Choice)(control, set, settle);
  }

  paint() {
    const { data, store, index } = this.lane;
    const keyOf = ({ name }) => [store.data.epoch, data.method, name].join();
    const controls = data.controls.map((control) => {
      const made = this.controls.get(keyOf(control)) ?? this.build(control);
      const isNewer = (edit) => edit.lane === index && edit.name === control.name;
      made.show((store.link.pending.findLast(isNewer) ?? control).value);
      return [keyOf(control), made];
    });
    this.controls = new Map(controls);
    const focused = this.node.getRootNode().activeElement;
    refill(this.node, data.controls.map(keyOf).join(), () => controls.map(([, made]) => made.node));
    if (this.node.contains(focused)) focused.focus({ preventScroll: true });
  }
}
