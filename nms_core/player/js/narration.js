// The sentence that tells the step, and at the end the cut that removes the duplicates.

import { Reserved, el, refill, setShown, setText, textButton } from "./dom.js";

const SUM = /(\d+\.\d+(?: [×=<>] \d+(?:\.\d+)?)+)/; // such as "0.60 > 0.50": never broken

export function setSentence(node, sentence) {
  refill(node, sentence, () =>
    sentence.split(SUM).map((text, at) => (at % 2 ? el("b", {}, text) : text)),
  );
}

/** The button that sets the score threshold just over a lane's decayed duplicates. */
export class Cut {
  constructor(lane) {
    const { store, index } = lane;
    const cut = () => {
      const value = lane.run.duplicates.cut;
      store.edit({ kind: "set", lane: index, name: "score_threshold", value });
    };
    this.lane = lane;
    this.node = textButton("", "Raise the score threshold over the duplicates' scores", cut);
    this.node.classList.add("cut");
  }

  /** Without Python behind it, as in a saved file, no setting can change. */
  get action() {
    return (this.lane.store.link.send && this.lane.run.duplicates?.action) || "";
  }

  paint() {
    setText(this.node, this.action);
    setShown(this.node, this.action && this.lane.frame.atEnd);
  }
}

export class Narration {
  constructor(lane, withCut = true) {
    this.lane = lane;
    this.stage = el("strong.stage");
    this.sentence = el("span.sentence", { "data-testid": "nms-sentence" });
    this.cut = withCut && new Cut(lane);
    const text = el("p", {}, this.stage, this.sentence, " ", this.cut.node);
    this.space = new Reserved("div.narration", text);
    this.node = this.space.node;
  }

  reserve(prompt) {
    const { run, store, data } = this.lane;
    if (store.dragging) return;
    const { sentence, stage, stages } = run.steps;
    const ending = this.cut ? ` ${this.cut.action}` : "";
    const whole = (text, step) =>
      `${stages[stage[step]].title} ${text}${step === sentence.length - 1 ? ending : ""}`;
    if (this.sized !== run)
      this.texts = store.picking ? [`Your turn ${prompt}`] : sentence.map(whole);
    this.sized = run;
    this.space.fit([store.data.epoch, data.method].join(), this.texts);
  }

  paint() {
    const { store, frame, run, step } = this.lane;
    const asking = store.picking && !run.problem;
    const prompt = store.view.prompt || `Click ${store.view.many ? "boxes" : "a box"} to answer.`;
    const title = asking ? "Your turn" : frame.stage.title;
    const sentence = asking ? prompt : run.steps.sentence[step];
    this.reserve(prompt);
    setText(this.stage, title);
    setShown(this.stage, !sentence.startsWith(title.split(" ")[0])); // it would only stutter
    setSentence(this.sentence, sentence);
    this.node.classList.toggle("problem", run.problem);
    if (this.cut) this.cut.paint();
  }
}
