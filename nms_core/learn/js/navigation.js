// The row above a lesson: the list of lessons, its parts, the student's marks, Back and Next.

import { el, icon } from "../../player/js/dom.js";
import { ownMarks, partsDone, progress } from "./progress.js";

function lessonList({ contents }, place, known, view) {
  const option = (lesson) => {
    const done = lesson.parts.length && partsDone(lesson, known).every(Boolean);
    return el("option", { value: lesson.name }, done ? `${lesson.title} ✓` : lesson.title);
  };
  const onchange = () => view.go({ lesson: list.value });
  const list = el(
    "select",
    { "aria-label": "Lesson", id: "lessons", onchange },
    ...contents.map(option),
  );
  list.value = place.lesson;
  return list;
}

function partList({ contents }, place, known, view) {
  const lesson = contents.find(({ name }) => name === place.lesson);
  const done = partsDone(lesson, known);
  const button = ({ heading }, at) =>
    el(
      "button",
      {
        id: `part-${at + 1}`,
        title: done[at] ? `${heading} (done)` : heading,
        "aria-label": `Part ${at + 1}: ${heading}`,
        "aria-current": at + 1 === place.part ? "step" : null,
        onclick: () => view.go({ lesson: lesson.name, ...(at && { part: String(at + 1) }) }),
      },
      String(at + 1),
      done[at] && el("span.done", { "aria-hidden": true }, "✓"),
    );
  return el("div.parts", { role: "group", "aria-label": "Parts" }, ...lesson.parts.map(button));
}

/** It is made once, so that a reply from Python never takes away a name that is being typed. */
export function marksPanel(view) {
  const name = el("input", { type: "text", maxlength: 80, autocomplete: "off" });
  const summary = el("p");
  const save = el("button", { type: "button", onclick: () => view.saveMarks() }, "Save my marks");
  const onsubmit = (event) => {
    event.preventDefault();
    view.rename(name.value.trim().replace(/\s+/g, " "));
    panel.hidePopover();
  };
  const onbeforetoggle = () => {
    const known = progress();
    const marks = ownMarks(known);
    const right = marks.filter(({ result }) => result === "right").length;
    name.value = known.student;
    save.disabled = !marks.length;
    summary.textContent = marks.length
      ? `Exercises right at the first try: ${right} of ${marks.length}.`
      : "You have not answered an exercise yet.";
  };
  const panel = el(
    "form.marks",
    { popover: "auto", id: "marks", "aria-label": "Your marks", onsubmit, onbeforetoggle },
    el("label", {}, "Your name", name),
    el(
      "p.quiet",
      {},
      "With a name, you get exercises of your own. Progress stays in this browser.",
    ),
    el("button", { type: "submit" }, "Use this name"),
    summary,
    save,
  );
  return panel;
}

export function navigation(page, place, view) {
  const known = progress();
  const turn = (id, query, ...face) =>
    el("button", { id, disabled: query ? null : "", onclick: () => view.go(query) }, ...face);
  const onward = page.next?.lesson === place.lesson ? "Next part" : "Next lesson";
  return [
    lessonList(page, place, known, view),
    partList(page, place, known, view),
    !view.presenting && el("button", { id: "open-marks", popovertarget: "marks" }, "Your marks"),
    el(
      "div.turns",
      {},
      turn("back", page.back, icon("back"), "Back"),
      turn("next", page.next, onward, icon("next")),
    ),
  ];
}
