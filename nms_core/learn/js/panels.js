// What stands beside and under a lesson's player, each drawn from what Python has worked out.

import { el } from "../../player/js/dom.js";

/** Only for markup that our own Python has made, in which any author's text is escaped. */
export function fromHtml(spec, html) {
  return Object.assign(el(spec), { innerHTML: html });
}

function marking([correct, headline, reasons], { result }, presenting) {
  const tone = correct ? "right" : result === "answer shown" ? "shown" : "wrong";
  const list = reasons.length > 0 && el("ul", {}, ...reasons.map((text) => el("li", {}, text)));
  // Before a class, the reasons would give away a challenge that is still open.
  const folded =
    presenting && !result && list && el("details", {}, el("summary", {}, "Why?"), list);
  return el(
    `div.marking.${tone}`,
    { "data-testid": "nms-marking" },
    el("strong", {}, headline),
    folded || list,
  );
}

export function questionPanel(question, place, view) {
  const { prompt, rule, status, action, ready } = question;
  const whose = place.student ? ` for ${place.student}` : "";
  const exercise = String(place.exercise + 1);
  const another = () => view.go({ lesson: place.lesson, part: String(place.part), exercise });
  return [
    el("p.quiet", {}, `Exercise ${place.exercise}${whose}`),
    el("p", {}, el("strong", {}, prompt)),
    rule && !question.marking && el("p", {}, rule),
    status && el("p", {}, status),
    el(
      "div.buttons",
      {},
      action &&
        el(
          ready ? "button.primary" : "button",
          { id: "reveal", onclick: () => view.reveal() },
          action,
        ),
      el(
        "button",
        { id: "another", title: "The same kind of question, on a new scene", onclick: another },
        "Another one",
      ),
    ),
    question.marking && marking(question.marking, question, view.presenting),
  ];
}

export function switchRow({ name, label, help, choices, value }, choose) {
  const button = ([choice, text]) =>
    el(
      "button",
      {
        id: `${name}-${text}`,
        "aria-pressed": choice === value,
        onclick: () => choose(name, choice),
      },
      text,
    );
  return el(
    "div.choice",
    { role: "group", "aria-label": label, title: help },
    el("strong", {}, label),
    ...choices.map(button),
  );
}

export function tallyTable({ corner, columns, rows }) {
  const heading = ([symbol, text]) => el("th", { scope: "col" }, `${symbol}\u00a0${text}`);
  const cell = (count) => el("td", {}, count ? el("b", {}, count.toLocaleString("en")) : "0");
  const row = ([title, counts]) =>
    el("tr", {}, el("th", { scope: "row" }, title), ...counts.map(cell));
  return el(
    "table.tallies",
    { "data-testid": "nms-tallies" },
    el("thead", {}, el("tr", {}, el("th", { scope: "col" }, corner), ...columns.map(heading))),
    el("tbody", {}, ...rows.map(row)),
  );
}

export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
