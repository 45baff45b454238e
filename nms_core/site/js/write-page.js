// Write NMS: the student's code runs in a worker of its own, which Stop simply ends.

import { noteResult, progress, remember } from "../../learn/js/progress.js";
import { el } from "../../player/js/dom.js";
import { SITE } from "./from-python.js";
import { Python } from "./python.js";

const STOPPED = "Stopped. If it was slow, look for a loop that never ends.";

/** Tab indents. Esc, then Tab, leaves the editor. */
function indentOnTab(editor) {
  let leaving = false;
  editor.addEventListener("keydown", (event) => {
    if (event.key === "Tab" && !event.shiftKey && !leaving) {
      event.preventDefault();
      document.execCommand("insertText", false, "    "); // the one way that Ctrl+Z can undo
    }
    leaving = event.key === "Escape";
  });
}

function reportOf({ passed, text, printed, player, link }, site) {
  const shown = player && el("nms-player");
  shown && queueMicrotask(() => shown.show(player));
  return [
    el(`pre.marking.${passed ? "right" : "wrong"}`, { "data-testid": "nms-report" }, text),
    printed &&
      el("details", {}, el("summary", {}, "What your code printed"), el("pre", {}, printed)),
    link &&
      el(
        "p",
        {},
        "The right answer, at the step where yours parts from it. ",
        site.link("explore", link, "Open in Explore"),
      ),
    shown,
  ].filter(Boolean);
}

export function writePage(site) {
  const { code, codeMethod } = progress();
  const save = () => remember(() => ({ code: editor.value, codeMethod: method.value }));
  const editor = el("textarea", {
    "aria-label": "Your code",
    spellcheck: false,
    autocapitalize: "off",
    oninput: save,
  });
  const options = Object.entries(SITE.checked).map(([value, title]) =>
    el("option", { value }, title),
  );
  const method = el(
    "select",
    { "aria-label": "Method to check against", onchange: save },
    ...options,
  );
  const report = el("section", { role: "status", "aria-label": "The check" });
  const say = (text) => report.replaceChildren(el("p", {}, text));
  let python = new Python();

  const run = async () => {
    [check.disabled, stop.disabled] = [true, false];
    try {
      say("Loading Python…");
      await python.ready;
      say("Checking…");
      const reply = await python.ask("check", { code: editor.value, method: method.value });
      const place = {
        student: progress().student,
        lesson: `write-${method.value}`,
        part: 1,
        exercise: 1,
      };
      if (reply.passed) noteResult({ ...place, address: "write/" }, "right");
      report.replaceChildren(...reportOf(reply, site));
    } catch (error) {
      say(error === STOPPED ? STOPPED : `Python has failed: ${error.message}`);
      python.stop();
      python = editor.isConnected ? new Python() : python;
    }
    [check.disabled, stop.disabled] = [false, true];
  };
  const check = el("button.primary", { onclick: run }, "Check my NMS");
  const stop = el("button", { disabled: "", onclick: () => python.stop(STOPPED) }, "Stop");

  editor.value = code || SITE.starter;
  if (codeMethod) method.value = codeMethod;
  indentOnTab(editor);
  say(
    "The check runs your function on known traps and on random scenes, and shrinks any failure to a few boxes.",
  );
  const task = [
    el("h1", {}, "Write NMS"),
    el(
      "p",
      {},
      "Finish the function ",
      el("code", {}, "nms"),
      " in Python with NumPy. Your code stays in this browser.",
    ),
    el(
      "p.quiet",
      {},
      "For Soft-NMS and Matrix NMS it takes (boxes, scores, sigma) and returns every box's new score. Tab indents; Esc, then Tab, moves on.",
    ),
    el("div.buttons", {}, method, check, stop),
  ];
  site.main.replaceChildren(el("div.write", {}, el("section", {}, ...task, editor), report));
  python.ready.catch(() => {}); // `run` reports it
  const close = () => {
    editor.remove();
    python.stop(STOPPED);
  };
  return { close };
}
