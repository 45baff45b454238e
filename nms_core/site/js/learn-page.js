// Learn: the same <nms-lesson> as in the app.

import { el } from "../../player/js/dom.js";
import { Line } from "./first.js";

export function learnPage(site) {
  const lesson = el("nms-lesson");
  const line = new Line(site, "learn", (reply) => lesson.show(reply));
  const leave = async () => {
    const { page, query, problem } = await site.python().ask("leave", line.last);
    if (problem) site.say(problem);
    else if (line.open) site.go(page, () => query);
  };
  lesson.host = { send: (request) => line.send(request), leave };
  site.main.replaceChildren(lesson);
  lesson.ask();
  return { close: () => (line.open = false) };
}
