// The line to Python (see session.py). One message is on its way at a time, and every message
// repeats the edits that no reply has yet confirmed. Whoever hosts the player gives it `send`.

const PATIENCE = 5000; // ms, before a message is taken for lost
const NOTICE_TIME = 6000; // ms

// The page around the player may listen: to keep edits safe, or to say that nobody answers.
const report = (type, detail) => dispatchEvent(new CustomEvent(type, { detail }));

export class Link {
  send = null; // none in an offline page
  onchange = null; // called when `notice` runs out
  notice = ""; // why the last edit was refused
  epoch = undefined;
  life = undefined;
  parts = new Map();
  promised = []; // the parts that Python was told need not be sent
  pending = [];
  state = { settled: true, asks: [], picks: [], table: -1 };
  number = 0;
  answered = 0;
  edits = 0;
  waiting = false;
  unsent = false;

  /** The payload with its parts in place; or null, if it is out of date or lacks one. */
  receive(payload) {
    const { epoch, life, answered = 0, applied = 0, picks = [] } = payload;
    if (epoch !== this.epoch) {
      Object.assign(this, { pending: [], edits: applied, waiting: false, notice: "" });
      this.state = { settled: true, asks: [], picks, table: -1 };
    } else if (life !== this.life) {
      // The same scene, held by a server that has not heard our last message.
      Object.assign(this, { edits: Math.max(this.edits, applied), waiting: false, unsent: true });
    } else if (answered < this.answered) {
      return null;
    }
    if (payload.notice && answered !== this.answered) this.warn(payload.notice);
    payload.notice = this.notice;
    Object.assign(this, { epoch, life, answered });
    this.waiting &&= answered < this.number;
    this.number = Math.max(this.number, answered);

    const whole = this.fillIn(payload);
    if (whole) this.pending = this.pending.filter((edit) => edit.number > applied);
    this.unsent ||= !whole;
    this.flush();
    if (whole) queueMicrotask(() => report("nms-reply", { link: this, payload }));
    return whole ? payload : null;
  }

  fillIn(payload) {
    const holders = [payload, ...payload.lanes];
    const needed = holders.flatMap((holder) => Object.values(holder.refs));
    for (const name of this.parts.keys()) {
      if (!needed.includes(name) && !this.promised.includes(name)) this.parts.delete(name);
    }
    for (const [name, body] of Object.entries(payload.parts)) {
      if (!this.parts.has(name)) this.parts.set(name, body);
    }
    if (!needed.every((name) => this.parts.has(name))) return false;
    for (const holder of holders) {
      for (const [key, name] of Object.entries(holder.refs)) holder[key] = this.parts.get(name);
    }
    return true;
  }

  warn(notice) {
    this.notice = notice;
    clearTimeout(this.noticeTimer);
    this.noticeTimer = setTimeout(() => {
      this.notice = "";
      this.onchange?.();
    }, NOTICE_TIME);
  }

  newGesture() {
    return ++this.edits;
  }

  /** A later edit of the same gesture takes the place of an earlier one. */
  edit(change, gesture = this.newGesture()) {
    const edit = { ...change, gesture, number: ++this.edits };
    this.pending = [...this.pending.filter((earlier) => earlier.gesture !== gesture), edit];
    Object.assign(this, { unsent: true, notice: "" });
    this.flush();
    report("nms-edit", { epoch: this.epoch, edit });
  }

  tell(name, value) {
    if (String(this.state[name]) === String(value)) return;
    this.state[name] = value;
    this.unsent = true;
    this.flush();
  }

  flush() {
    if (!this.waiting) clearTimeout(this.timer);
    if (!this.send || this.waiting || !this.unsent) return;
    Object.assign(this, { waiting: true, unsent: false, promised: [...this.parts.keys()] });
    const { epoch, life, pending: edits, promised: have } = this;
    this.timer = setTimeout(() => {
      if (this.send) report("nms-unanswered");
      this.retry();
    }, PATIENCE);
    this.send({ number: ++this.number, epoch, life, edits, have, ...this.state });
  }

  retry() {
    if (!this.waiting) return;
    Object.assign(this, { waiting: false, unsent: true });
    this.flush();
  }
}
