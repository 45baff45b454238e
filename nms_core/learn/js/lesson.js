// <nms-lesson>: one part of a lesson beside its player (see view.py).
//
// The address owns the place. Every request says all that the student has chosen there, so a
// request or a reply can be lost, late or repeated without harm.

import { el, refill, setShown, setText } from "../../player/js/dom.js";
import { Theme, themeAround } from "../../player/js/theme.js";
import { LESSON_CSS, PLACE_KEYS } from "./from-python.js";
import { marksPanel, navigation } from "./navigation.js";
import { download, fromHtml, questionPanel, switchRow, tallyTable } from "./panels.js";
import { noteResult, noteVisit, ownMarks, progress, remember } from "./progress.js";

const SMALLEST_TEXT = 14; // px
const PATIENCE = 3000; // ms, before a request is taken for lost
const MARGIN = 10; // px, left free at the foot of the screen

export const newVisit = () => Math.random().toString(36).slice(2);

export function isPresenting() {
  return !["0", "false", null].includes(new URLSearchParams(location.search).get("present"));
}

function placeInAddress() {
  const query = new URLSearchParams(location.search);
  return Object.fromEntries(PLACE_KEYS.filter((k) => query.get(k)).map((k) => [k, query.get(k)]));
}

class Lesson extends HTMLElement {
  constructor() {
    super();
    const live = { role: "status" };
    this.nav = el("nav", { "aria-label": "The course" });
    this.problem = el("p.problem", { role: "alert", hidden: true });
    this.text = el("div.text");
    this.switches = el("div.switches");
    this.figure = el("div", { "data-testid": "nms-figure" });
    this.question = el("div.question", live);
    this.onward = el("div.buttons");
    const beside = [this.text, this.switches, this.figure, this.question, this.onward];
    this.words = el("section.words", { "data-testid": "nms-words" }, ...beside);
    this.screen = el("div");
    this.tallies = el("div");
    this.stage = el("section.stage", {}, this.screen, this.tallies);
    const body = el("div.body", {}, this.words, this.stage);
    this.root = el("div.lesson", { hidden: true }, this.nav, this.problem, body, marksPanel(this));
    this.attachShadow({ mode: "open" }).append(el("style", {}, LESSON_CSS), this.root);
    this.root.addEventListener("toggle", () => this.fit(), { capture: true });
    this.root.addEventListener("load", () => this.fit(), { capture: true });
    this.root.addEventListener("nms-step", ({ detail }) => {
      this.stepsLeft = detail.step < detail.last;
      this.choosePrimary();
    });
    this.root.addEventListener("nms-beyond", ({ detail }) => this.turn(detail.by));
  }

  connectedCallback() {
    this.listening = new AbortController();
    const { signal } = this.listening;
    const path = location.pathname;
    addEventListener("popstate", () => location.pathname === path && this.follow(), { signal });
    addEventListener("resize", () => this.fit(), { signal });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.dress(), {
      signal,
    });
    this.arrive();
  }

  disconnectedCallback() {
    this.listening.abort();
    clearTimeout(this.timer);
  }

  get presenting() {
    return isPresenting();
  }

  /** A bare address goes on from the last place. A numbered exercise is the same for everyone. */
  arrive() {
    const [asked, { last, student }] = [placeInAddress(), progress()];
    const own = student && !asked.exercise && !this.presenting;
    this.write({ ...(!asked.lesson && last), ...(own && { student }), ...asked }, "replaceState");
    this.start();
  }

  write(place, how) {
    const query = new URLSearchParams(location.search);
    for (const key of PLACE_KEYS) query.delete(key);
    const search = String(new URLSearchParams([...Object.entries(place), ...query]));
    history[how](history.state, "", search ? `${location.pathname}?${search}` : location.pathname);
  }

  start() {
    this.chosen = { query: placeInAddress(), revealed: false, picks: [], switches: {} };
    this.playerMessage = null;
  }

  follow() {
    this.start();
    this.chosen.visit = newVisit();
    this.ask();
  }

  go(place, student = this.chosen.query.student) {
    this.write({ ...place, ...(student && { student }) }, "pushState");
    this.follow();
  }

  /** A clicker goes through the steps, then the hidden answers, then on to the next part. */
  turn(by) {
    if (this.reply.visit !== this.chosen.visit) return; // another part is on its way
    const hidden = this.text.querySelector("details:not([open])");
    const place = by > 0 ? this.page.next : this.page.back;
    if (by > 0 && hidden) hidden.open = true;
    else if (!this.presenting) return;
    else if (by > 0 && this.reply.question?.action) this.reveal();
    else if (place) this.go(place);
  }

  rename(student) {
    remember(() => ({ student }));
    const { student: _, ...place } = this.chosen.query;
    this.go(place, student);
  }

  reveal() {
    Object.assign(this.chosen, { revealed: true, picks: [...(this.player?.picks ?? [])] });
    this.ask();
  }

  saveMarks() {
    this.marksToSave = ownMarks(progress());
    this.ask();
  }

  ask() {
    const { chosen, playerMessage: player, marksToSave: marks, presenting } = this;
    const sent = performance.now(); // Streamlit passes on only a request that differs from the last
    chosen.visit ??= newVisit();
    this.host.send({ ...chosen, player, marks, presenting, have: this.pageName, sent });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.ask(), PATIENCE);
  }

  /** Whoever shows this sets `host`, with `send(request)` and `leave()`, for "Open in…". */
  show(reply) {
    const { query, revealed, visit = reply.visit } = this.chosen;
    const here = PLACE_KEYS.every((key) => query[key] === reply.query[key]);
    const whole = reply.page || reply.pageName === this.pageName;
    if (!here || !whole || visit !== reply.visit || revealed !== reply.revealed) return this.ask();
    this.chosen.visit = visit;
    clearTimeout(this.timer);
    if (reply.marksFile && this.marksToSave) {
      this.marksToSave = null;
      download("nms-marks.csv", reply.marksFile, "text/csv");
    }
    if (reply.pageName !== this.pageName) noteVisit(reply.place);
    if (reply.question?.result) noteResult(reply.place, reply.question.result);
    Object.assign(this, { page: reply.page ?? this.page, pageName: reply.pageName, reply });
    const focused = this.shadowRoot.activeElement?.id;
    this.draw(reply);
    if (focused) this.shadowRoot.getElementById(focused)?.focus({ preventScroll: true });
  }

  draw(reply) {
    const { page, pageName, presenting } = this;
    const { place, question, switches, figure, tallies, leadsTo, problem } = reply;
    const fill = (node, data, build) =>
      refill(node, JSON.stringify(data), () => (data ? build() : []));
    const choose = (name, value) => {
      this.chosen.switches[name] = value;
      this.ask();
    };
    this.dress();
    setShown(this.root, true);
    this.root.classList.toggle("presenting", presenting);
    setText(this.problem, problem);
    setShown(this.problem, problem);
    fill(this.nav, [place, pageName, question?.result], () => navigation(page, place, this));
    fill(this.text, pageName, () => {
      const prose = fromHtml("div", page.html);
      for (const answer of prose.querySelectorAll(".answer")) answer.open = !presenting;
      if (this.getBoundingClientRect().top < 0) this.scrollIntoView();
      return [el("h1", {}, page.heading), prose];
    });
    fill(this.switches, switches, () => switches.map((each) => switchRow(each, choose)));
    fill(this.figure, figure, () => [fromHtml("figure", figure)]);
    fill(this.question, question && [question, place], () => questionPanel(question, place, this));
    fill(this.tallies, tallies, () => [tallyTable(tallies)]);
    fill(this.onward, !presenting && leadsTo, () => {
      const title = "Go on with this scene there, with every method and setting";
      return [el("button.link", { title, onclick: () => this.host.leave() }, `Open in ${leadsTo}`)];
    });
    setShown(this.stage, reply.player);
    fill(this.screen, reply.stageName, () => {
      Object.assign(this, { player: el("nms-player"), stepsLeft: false });
      return [this.player];
    });
    this.choosePrimary();
    const shape = JSON.stringify([
      pageName,
      reply.stageName,
      question?.marking?.[2].length,
      problem,
    ]);
    if (shape !== this.shape) this.fit();
    this.shape = shape;
    if (!reply.player) return;
    const { player } = this;
    player.show(reply.player, (message) => {
      if (player !== this.player) return;
      this.playerMessage = message;
      this.ask();
    });
  }

  /** One button leads on at a time: the player's Next, then the exercise's, then the lesson's. */
  choosePrimary() {
    const question = this.reply?.question;
    const leads = !(this.reply?.player && this.stepsLeft) && !(question && !question.result);
    this.shadowRoot.getElementById("next")?.classList.toggle("primary", leads);
  }

  dress() {
    const name = themeAround(this);
    if (name !== this.themeName) new Theme(name).applyTo(this.root);
    this.themeName = name;
  }

  /** The player takes the height that is left, and the words shrink a little sooner than scroll. */
  fit() {
    const { words, stage, root } = this;
    words.style.fontSize = "";
    if (stage.hidden || root.hidden) return;
    const chrome = Math.max(this.getBoundingClientRect().top + scrolledAbove(this), 0);
    const height = innerHeight - chrome - (words.offsetTop - root.offsetTop) - MARGIN;
    const beside = stage.offsetTop === words.offsetTop;
    const left = beside ? height - this.tallies.offsetHeight : Math.min(0.8 * innerHeight, 640);
    root.style.setProperty("--player-height", `${Math.floor(left)}px`);
    const tooWide = () =>
      [...words.querySelectorAll(".math.block")].some((f) => f.scrollWidth > f.clientWidth);
    let size = Math.floor(parseFloat(getComputedStyle(words).fontSize));
    while (size > SMALLEST_TEXT && ((beside && words.offsetHeight > height) || tooWide())) {
      words.style.fontSize = `${--size}px`;
    }
  }
}

function scrolledAbove(node) {
  return node ? node.scrollTop + scrolledAbove(node.parentElement) : 0;
}

if (!customElements.get("nms-lesson")) customElements.define("nms-lesson", Lesson);
