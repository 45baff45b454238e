// The frame of the site. Pages change in place, so that Python loads only once.

import { isPresenting } from "../../learn/js/lesson.js";
import { el, setAttribute, setText } from "../../player/js/dom.js";
import { Theme, themeAround } from "../../player/js/theme.js";
import { SITE } from "./from-python.js";
import { learnPage } from "./learn-page.js";
import { Python, inSite } from "./python.js";
import { ScenePage } from "./scene-page.js";
import { writePage } from "./write-page.js";

const scenePage = (site, name) => new ScenePage(site, name);
// Each gives an object with `close`, and perhaps a `save` to wait for first.
const OPENERS = { explore: scenePage, compare: scenePage, learn: learnPage, write: writePage };
const LOADING = "Loading Python. Stepping works already; changes will follow.";

class Site {
  main = document.querySelector("main");
  links = [...document.querySelectorAll("[data-page]")];
  live = false; // Python has answered
  sceneAddress = {}; // of the scene last seen on Explore or Compare

  constructor() {
    const dress = () => new Theme(themeAround(document.body)).applyTo(document.documentElement);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", dress);
    dress();
    for (const link of this.links)
      this.follow(link, link.dataset.page, () => this.carriedTo(link.dataset.page));
    // Learn follows its own address.
    addEventListener(
      "popstate",
      () => (this.page === "learn" && this.pageInAddress() === "learn") || this.open(),
    );
    this.open();
  }

  pageInAddress() {
    const path = location.pathname.slice(new URL(inSite("")).pathname.length).split("/")[0];
    return Object.hasOwn(OPENERS, path) ? path : "explore";
  }

  carriedTo(page) {
    const { methods, ...scene } = this.sceneAddress;
    return { explore: scene, compare: this.sceneAddress }[page] ?? {};
  }

  address(page, query) {
    const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
    if (isPresenting()) search.set("present", "1");
    return inSite(SITE.pages[page] + (search.size ? `?${search}` : ""));
  }

  follow(link, page, query) {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.go(page, query);
    });
    return link;
  }

  link(page, query, text) {
    return this.follow(el("a", { href: this.address(page, query) }, text), page, () => query);
  }

  rewrite(page, query) {
    history.replaceState(null, "", this.address(page, query));
  }

  /** `query` is a function, called once the open page has saved its edits. */
  async go(page, query) {
    await this.current.save?.();
    history.pushState(null, "", this.address(page, query()));
    this.open();
  }

  open() {
    const page = this.pageInAddress();
    this.current?.close();
    if (page !== this.page) this.main.replaceChildren();
    this.page = page;
    document.body.classList.toggle("presenting", isPresenting());
    for (const link of this.links) {
      const here = link.dataset.page === page;
      setAttribute(link, "aria-current", here ? "page" : null);
      if (here) document.title = `${link.textContent} · NMS Explorer`;
    }
    this.current = OPENERS[page](this, page);
  }

  /** Put these on the page, leaving the keyboard on the control that it was on. */
  replace(...nodes) {
    const focused = document.activeElement.id;
    this.main.replaceChildren(...nodes);
    if (focused) document.getElementById(focused)?.focus();
  }

  python() {
    if (!this.worker) this.say(this.main.childElementCount ? LOADING : "Loading Python…");
    return (this.worker ??= new Python());
  }

  goLive() {
    if (!this.live) this.say("");
    this.live = true;
    document.documentElement.dataset.python = "ready";
  }

  say(text) {
    setText(document.getElementById("python"), text);
  }

  fail(error) {
    this.say(`Python has failed: ${error.message.trim().split("\n").at(-1)} Reload to try again.`);
    console.error(error);
  }
}

new Site();
