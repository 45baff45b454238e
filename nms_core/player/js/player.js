// <nms-player>: give `show` a payload and, where there is a server, a function that sends to it.
// It fires "nms-step" ({ step, last }, from 0) and, for a key past either end, "nms-beyond" ({ by }).

import { el, refill, setAttribute, setShown, setText } from "./dom.js";
import { comparisonSentence } from "./findings.js";
import { clamp } from "./format.js";
import { CSS_TEXT } from "./from-python.js";
import { isForPlayer, pressKey, shortcutList } from "./keys.js";
import { OneLane, SeveralLanes } from "./layout.js";
import { Motion } from "./motion.js";
import { Store } from "./store.js";
import { Theme, themeAround } from "./theme.js";
import { stepText } from "./transport.js";

const NOTICEABLE_DELAY = 400; // ms
const MOST_REMEMBERED = 8;
const remembered = new Map(); // by epoch: the viewer's place outlives a visit to another page

class Player extends HTMLElement {
  motion = new Motion();

  constructor() {
    super();
    this.root = el("div.player", {
      role: "group",
      "aria-label": "NMS, step by step",
      tabindex: -1,
    });
    this.voice = el("div.unseen", { role: "status", "aria-live": "polite" });
    this.tooltip = el("div.tip", { hidden: true, "data-testid": "nms-tip" });
    this.attachShadow({ mode: "open" }).append(el("style", {}, CSS_TEXT), this.root);
    this.root.addEventListener("keydown", (event) => this.press(event));
    const comeDown = (event) => {
      this.layout?.tools?.finishTyping(event.target);
      // A finger never leaves a cell: it comes down somewhere else.
      if (event.pointerType === "touch") this.store.leaveGrid?.();
    };
    this.root.addEventListener("pointerdown", comeDown, { capture: true });
    // A slider that was dragged gives the arrow keys back to the steps.
    this.root.addEventListener("click", ({ target }) => {
      if (target.matches("[type=range]")) this.root.focus({ preventScroll: true });
    });
  }

  connectedCallback() {
    this.listening = new AbortController();
    const options = { signal: this.listening.signal };
    // The keys work before anything in the player has been clicked.
    const pressOnPage = (event) => {
      const steps = this.layout && !this.store.annotating && this.checkVisibility();
      if (steps && isForPlayer(event)) this.press(event);
    };
    document.addEventListener("keydown", pressOnPage, options);
    matchMedia("(prefers-color-scheme: dark)").addEventListener(
      "change",
      () => this.dress(),
      options,
    );
    document.fonts.addEventListener("loadingdone", () => this.dress(true), options);
  }

  disconnectedCallback() {
    this.listening.abort();
    this.motion.stop();
    if (this.store?.screen !== this) return;
    Object.assign(this.store, { screen: null, hover: null, pair: null });
    this.store.link.send = null;
    this.store.pause();
  }

  /** The input rows that the viewer has picked as an answer. */
  get picks() {
    return this.store?.picks ?? [];
  }

  /** Select a box, under this class or else its best, and go to the step that settled it. */
  showRow(row, label) {
    this.store.choose({ row, label });
  }

  show(payload, send = null) {
    const store = (this.store ??= remembered.get(payload.epoch) ?? new Store());
    const returning = store.screen !== this;
    remembered.delete(store.link.epoch);
    remembered.set(payload.epoch, store);
    if (remembered.size > MOST_REMEMBERED) remembered.delete(remembered.keys().next().value);
    store.screen = this;
    store.link.send = send;
    const changed = store.take(payload);
    if (returning) store.link.retry();
    if (!store.data || (!changed && !returning)) return;
    const { layout, panels, editable, presenting, many, height } = store.view;
    const shape = [layout, panels, editable, presenting, many, store.lanes.length];
    refill(this.root, [...shape, store.comparison?.data.sameOverlaps].join(), () => this.build());
    this.style.minHeight = height ?? "";
    this.dress();
    this.paint();
    // After a click on another method, the arrow keys are meant for the steps.
    const clicked = document.activeElement.matches("[role=radio]:not(:focus-visible)");
    if (clicked && this.method !== store.lanes[0].data.method)
      this.root.focus({ preventScroll: true });
    this.method = store.lanes[0].data.method;
  }

  build() {
    const { store } = this;
    const { layout, presenting } = store.view;
    const several = store.lanes.length > 1;
    const shortcuts = shortcutList(store);
    this.layout = new (several ? SeveralLanes : OneLane)(store, () => shortcuts.showPopover());
    this.root.className = `player ${layout} ${several ? "several" : "single"}`;
    this.dataset.layout = layout;
    this.toggleAttribute("data-presenting", presenting);
    return [...this.layout.nodes, shortcuts, this.motion.node, this.tooltip, this.voice];
  }

  dress(afresh = false) {
    if (!this.store?.view) return;
    const name = this.store.view.theme ?? themeAround(this);
    if (name === this.themeName && !afresh) return;
    this.themeName = name;
    (this.store.theme = new Theme(name)).applyTo(this.root);
    this.paintSoon();
  }

  press(event) {
    pressKey(this.store, this.layout.scene?.camera, event);
  }

  emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
  }

  paintSoon() {
    this.nextFrame ||= requestAnimationFrame(() => this.paint());
  }

  paint() {
    const { store } = this;
    cancelAnimationFrame(this.nextFrame);
    this.nextFrame = 0;
    if (!this.layout) return;
    this.layout.paint();
    this.root.classList.toggle("dragging", store.dragging);
    this.showPending();
    const asks = store.lanes.map((lane) => lane.ask);
    store.link.tell("asks", asks.some((rank) => rank >= 0) ? asks : []);
    const { step, last } = store;
    // For the address and the Share control.
    if (store.view.layout === "full")
      setAttribute(document.documentElement, "data-nms-step", step + 1);
    if (this.told === `${step} ${last}`) return;
    this.told = `${step} ${last}`;
    this.emit("nms-step", { step, last });
  }

  /** For whoever waits for Python to catch up. */
  showPending() {
    const { length } = this.store.link.pending;
    setAttribute(this, "data-pending", length);
    if (length) {
      this.behind ||= setTimeout(() => this.root.classList.add("behind"), NOTICEABLE_DELAY);
    } else {
      this.behind = clearTimeout(this.behind);
      this.root.classList.toggle("behind", false);
    }
  }

  /** `onward` is a single step forwards, which is shown in motion. */
  showStep(onward) {
    const { store } = this;
    this.motion.stop();
    this.paint();
    if (onward) this.motion.start(this.layout.lanes);
    const told = ({ data, run, step }) =>
      (store.lanes.length > 1 ? `${data.title}: ` : "") + run.steps.sentence[step];
    const sentences = store.together
      ? [comparisonSentence(store.comparison)]
      : store.lanes.map(told);
    this.announce([`${stepText(store)}.`, ...sentences].join(" "));
  }

  announce(text) {
    if (text) setText(this.voice, text);
  }

  /** Show lines of text `clear` of a spot on the screen: under it, or else over it. */
  tip(lines, [x, y] = [], clear = 0) {
    const { tooltip } = this;
    setShown(tooltip, lines);
    if (!lines) return;
    tooltip.replaceChildren(...lines.filter(Boolean).map((line) => el("p", {}, line)));
    const outer = this.root.getBoundingClientRect();
    const { offsetWidth: wide, offsetHeight: high } = tooltip;
    const below = y + clear + 10 - outer.top;
    const top = below + high < outer.height ? below : y - clear - high - 10 - outer.top;
    const left = clamp(x - outer.left - wide / 2, 0, outer.width - wide);
    tooltip.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
  }
}

if (!customElements.get("nms-player")) customElements.define("nms-player", Player);
