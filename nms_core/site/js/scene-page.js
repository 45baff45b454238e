// Explore and Compare (see scenes.py). The address holds the scene, so Back undoes any choice.

import { newVisit } from "../../learn/js/lesson.js";
import { switchRow, tallyTable } from "../../learn/js/panels.js";
import { el, refill, setText } from "../../player/js/dom.js";
import { Line } from "./first.js";

const ADDRESS_DELAY = 150; // ms: browsers limit how often an address may be rewritten

function menu(label, options, value, choose) {
  const items = options.map(([name, text]) => el("option", { value: name }, text));
  const onchange = () => choose(list.value);
  const list = el("select", { "aria-label": label, id: label, onchange }, ...items);
  list.value = value;
  return list;
}

function sceneMenu({ samples, scene }, address, go) {
  const own = address.sample ? [] : [["", `${scene} (edited)`]];
  const options = [...own, ...samples].map(([name, title]) => [name, `Scene: ${title}`]);
  const { method, methods } = address;
  const choose = (sample) => go({ sample, method, ...(methods && { methods }) });
  return menu("Scene", options, address.sample ?? "", choose);
}

function exploreChoices(around, address, go, site) {
  const { methods, method, title, idea, lesson, switches } = around;
  const scene = address.sample ? { sample: address.sample } : { scene: address.scene };
  const choose = (name) => go({ ...scene, ...methods.find((each) => each.name === name).query });
  const button = ({ name, title }) =>
    el("button", { id: name, "aria-pressed": name === method, onclick: () => choose(name) }, title);
  const others = methods.filter(({ core }) => !core).map(({ name, title }) => [name, title]);
  const other = others.some(([name]) => name === method) ? method : "";
  const set = (name, value) => go({ ...address, [name]: String(value) });
  return [
    el("p", {}, around.purpose),
    el(
      "div.buttons",
      {},
      sceneMenu(around, address, go),
      ...methods.filter(({ core }) => core).map(button),
      menu("More methods", [["", "More…"], ...others], other, (name) => name && choose(name)),
      el("button", { id: "open-settings", popovertarget: "settings" }, "Settings"),
      el(
        "div",
        { id: "settings", popover: "auto" },
        ...switches.map((each) => switchRow(each, set)),
      ),
    ),
    el(
      "p",
      {},
      el("strong", {}, `${title}. `),
      `${idea} `,
      site.link("learn", lesson, "Go to its lesson"),
    ),
  ];
}

function compareChoices(around, address, go) {
  const { methods, lanes, another } = around;
  const texts = lanes.map(({ text }) => text);
  const show = (list) => go({ ...address, methods: list.filter(Boolean).join(",") });
  const options = methods.map(({ name, title }) => [name, title]);
  if (lanes.length > 2) options.push(["", "Remove this method"]);
  const lane = ({ name }, at) =>
    menu(`Method ${at + 1}`, options, name, (to) => show(texts.with(at, to)));
  const add =
    another &&
    el("button", { id: "add", onclick: () => show([...texts, another]) }, "Add a method");
  return [el("div.buttons", {}, sceneMenu(around, address, go), ...lanes.map(lane), add)];
}

export function scenePage(site, main, page) {
  const { present, embed, ...query } = Object.fromEntries(new URLSearchParams(location.search));
  const request = { query, visit: newVisit(), presenting: site.presenting };
  const [choices, problem, tallies] = [el("div"), el("p.problem", { role: "alert" }), el("div")];
  const player = el("nms-player");
  let [address, step, timer] = [query, query.step, 0];

  const keep = () => {
    clearTimeout(timer);
    if (line.open && !problem.textContent)
      site.rewrite(page, { ...address, ...(step && { step }) });
  };
  const keepSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(keep, ADDRESS_DELAY);
  };
  const go = (next) => {
    keep();
    site.go(page, next);
  };
  const fit = () => {
    const left = innerHeight - player.getBoundingClientRect().top - scrollY - 10;
    main.style.setProperty("--player-height", `${Math.floor(left)}px`);
  };
  const surround = (around) => {
    const changed = around.address && JSON.stringify(around.address) !== JSON.stringify(address);
    site.sceneAddress = address = around.address ?? address;
    const build = page === "compare" ? compareChoices : exploreChoices;
    refill(choices, JSON.stringify(around), () =>
      site.presenting ? [] : build(around, address, go, site),
    );
    tallies.replaceChildren(around.tallies ? tallyTable(around.tallies) : "");
    setText(problem, around.problem);
    if (!player.isConnected) site.replace(choices, problem, player, tallies);
    else if (changed) keep();
    fit();
  };
  const line = new Line(site, page, (reply) => {
    if (reply.around) surround(reply.around);
    player.show(reply.player, (message) => line.send({ ...request, player: message }));
  });
  let opened = false;
  player.addEventListener("nms-step", ({ detail }) => {
    if (opened) step = String(detail.step + 1);
    if (opened) keepSoon();
    opened = true;
  });
  addEventListener("resize", fit);
  line.send(request);
  return () => {
    line.open = false;
    removeEventListener("resize", fit);
  };
}
