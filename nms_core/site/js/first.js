// A page's line to Python. Until Python has loaded, common addresses get replies made beforehand.

import { SITE } from "./from-python.js";
import { inSite } from "./python.js";

/** The reply that Python would give to a request that begins a visit, if the site holds it. */
async function firstPicture(page, { query, visit, presenting }) {
  const { step, student = "", ...rest } = query;
  const search = new URLSearchParams(rest);
  search.sort();
  const path = SITE.first[`${page}?${search}`];
  if (!path || !/^[1-9]\d*$/.test(step ?? "1")) return null;
  const text = await (await fetch(inSite(path))).text();
  const reply = JSON.parse(text.replaceAll(SITE.anyVisit, visit));
  if (student && reply.question) return null; // theirs is another exercise
  if (reply.place) reply.place.student = student;
  if (reply.player)
    Object.assign(reply.player.view, { presenting }, step && { step: Number(step) });
  return { ...reply, query };
}

export class Line {
  /** Each request says all that matters, so of those that wait, only the last is sent. */
  constructor(site, page, show) {
    Object.assign(this, { site, page, show, open: true });
  }

  async send(request) {
    const begins = request.visit !== this.last?.visit;
    Object.assign(this, { last: request, unsent: true });
    if (begins && !this.site.live) {
      const reply = await firstPicture(this.page, request).catch(() => null);
      if (reply && this.open && this.answered !== request.visit) this.show(reply);
    }
    // Only now does Python start to load, so that the first picture has the network to itself.
    if (this.busy) return;
    this.busy = true;
    try {
      await this.site.python().ready;
      while (this.open && this.unsent) await this.exchange(this.last);
    } catch (error) {
      this.open = false;
      this.site.fail(error);
    } finally {
      this.busy = false;
    }
  }

  async exchange(request) {
    this.unsent = false;
    const reply = await this.site.python().ask(this.page, request);
    this.answered = request.visit;
    if (this.open && request.visit === this.last.visit) this.show(reply);
    this.site.goLive();
  }
}
