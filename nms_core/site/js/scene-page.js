// Explore and Compare (see scenes.py). The address holds the scene, so Back undoes any choice.

import { isPresenting, newVisit } from "../../learn/js/lesson.js";
import { tallyTable } from "../../learn/js/panels.js";
import { el, refill, setText } from "../../player/js/dom.js";
import { compareChoices, exploreChoices } from "./choices.js";
import { Line } from "./first.js";

const ADDRESS_DELAY = 150; // ms: browsers limit how often an address may be rewritten

export class ScenePage {
  choices = el("div");
  problem = el("p.problem", { role: "alert" });
  player = el("nms-player");
  tallies = el("div");
  listening = new AbortController();

  constructor(site, name) {
    const { present, embed, ...query } = Object.fromEntries(new URLSearchParams(location.search));
    Object.assign(this, { site, name, step: query.step });
    this.request = { query, visit: newVisit(), presenting: isPresenting() };
    this.line = new Line(site, name, (reply) => this.show(reply));
    this.player.addEventListener("nms-step", ({ detail }) => this.stepped(detail.step + 1));
    addEventListener("resize", () => this.fit(), { signal: this.listening.signal });
    this.line.send(this.request);
  }

  show({ around, player }) {
    if (around) this.surround(around);
    this.player.show(player, (message) => this.line.send({ ...this.request, player: message }));
    if (around && !this.editsPending) this.onCaughtUp?.();
  }

  surround(around) {
    const { site, choices, problem, player, tallies, around: before } = this;
    this.around = { ...around, address: around.address ?? before?.address ?? this.request.query };
    site.sceneAddress = this.around.address;
    const build = this.name === "compare" ? compareChoices : exploreChoices;
    const go = (next) => site.go(this.name, () => next(this.around));
    refill(choices, JSON.stringify(around), () =>
      isPresenting() ? [] : build(this.around, go, site),
    );
    tallies.replaceChildren(around.tallies ? tallyTable(around.tallies) : "");
    setText(problem, around.problem);
    if (before) this.keep();
    else site.replace(choices, problem, player, tallies);
    this.fit();
  }

  get editsPending() {
    return this.player.store?.link.pending.length > 0;
  }

  stepped(step) {
    if (!this.opened) return (this.opened = true);
    this.step = String(step);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.keep(), ADDRESS_DELAY);
  }

  /** An address that could not be opened stays, to be corrected, until something is changed. */
  keep() {
    if (!this.around || this.around.problem) return;
    this.site.rewrite(this.name, { ...this.around.address, step: this.step });
  }

  /** What was drawn while Python was still loading must reach the address before the page goes. */
  async save() {
    if (this.editsPending && this.line.open) await new Promise((done) => (this.onCaughtUp = done));
    this.keep();
  }

  fit() {
    const left = innerHeight - this.player.getBoundingClientRect().top - scrollY - 10;
    this.player.style.setProperty("--player-height", `${Math.floor(left)}px`);
  }

  close() {
    this.line.open = false;
    this.listening.abort();
    clearTimeout(this.timer);
  }
}
