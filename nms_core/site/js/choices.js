// The controls above Explore's and Compare's player. Each hands `go` a function that makes the next
// address from Python's latest reply, because an edit may still be on its way.

import { switchRow } from "../../learn/js/panels.js";
import { el } from "../../player/js/dom.js";

function menu(label, options, value, choose) {
  const items = options.map(([name, text]) => el("option", { value: name }, text));
  const onchange = () => choose(list.value);
  const list = el("select", { "aria-label": label, id: label, onchange }, ...items);
  list.value = value;
  return list;
}

function sceneMenu({ samples, scene, address: { sample } }, go) {
  const options = [...(sample ? [] : [["", `${scene} (yours)`]]), ...samples];
  const titled = options.map(([name, title]) => [name, `Scene: ${title}`]);
  const choose = (name) =>
    go(({ address: { method, methods } }) => ({ sample: name, method, methods }));
  return menu("Scene", titled, sample ?? "", choose);
}

export function exploreChoices(around, go, site) {
  const { methods, method, title, idea, lesson, switches, purpose } = around;
  const choose = (name) =>
    go(({ address: { sample, scene }, methods }) => {
      return { sample, scene, ...methods.find((each) => each.name === name).query };
    });
  const set = (name, value) => go(({ address }) => ({ ...address, [name]: String(value) }));
  const button = ({ name, title }) =>
    el("button", { id: name, "aria-pressed": name === method, onclick: () => choose(name) }, title);
  const others = methods.filter(({ core }) => !core).map(({ name, title }) => [name, title]);
  const other = others.some(([name]) => name === method) ? method : "";
  const settings = switches.map((each) => switchRow(each, set));
  const toLesson = site.link("learn", lesson, "Go to its lesson");
  return [
    el("p", {}, purpose),
    el(
      "div.buttons",
      {},
      sceneMenu(around, go),
      ...methods.filter(({ core }) => core).map(button),
      menu("More methods", [["", "More…"], ...others], other, (name) => name && choose(name)),
      el("button", { id: "open-settings", popovertarget: "settings" }, "Settings"),
      el("div", { id: "settings", popover: "auto" }, ...settings),
    ),
    el("p", {}, el("strong", {}, `${title}. `), `${idea} `, toLesson),
  ];
}

export function compareChoices(around, go) {
  const { methods, lanes, another } = around;
  const put = (at, method) =>
    go(({ address, lanes, methods }) => {
      const texts = Object.assign(
        lanes.map(({ text }) => text),
        { [at]: methods.find(({ name }) => name === method)?.text },
      );
      return { ...address, methods: texts.filter(Boolean).join(",") };
    });
  const options = methods.map(({ name, title }) => [name, title]);
  if (lanes.length > 2) options.push(["", "Remove this method"]);
  const lane = ({ name }, at) => menu(`Method ${at + 1}`, options, name, (to) => put(at, to));
  const add = el(
    "button",
    { id: "add", onclick: () => put(lanes.length, another) },
    "Add a method",
  );
  return [el("div.buttons", {}, sceneMenu(around, go), ...lanes.map(lane), another && add)];
}
