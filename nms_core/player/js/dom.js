// Small builders. Text only ever enters the page as text nodes, because class names are users' own.

/** `spec` is a tag with classes, as in "div.row.wide". Attributes named on… are listeners. */
export function el(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else setAttribute(node, name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

export function setAttribute(node, name, value) {
  if (value == null) node.removeAttribute(name);
  else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
}

export function setClasses(node, always, flags) {
  setAttribute(
    node,
    "class",
    [always, ...Object.keys(flags).filter((name) => flags[name])].join(" "),
  );
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Even setting a control to the value that it has makes the browser lay it out again. */
export function setValue(control, value) {
  if (control.value !== String(value)) control.value = value;
}

export function setShown(node, shown) {
  if (node.hidden !== !shown) node.hidden = !shown;
}

const contentKeys = new WeakMap();

/** Build a node's children afresh only when `key` has changed. */
export function refill(node, key, build) {
  if (contentKeys.get(node) === key) return;
  contentKeys.set(node, key);
  node.replaceChildren(...build().filter(Boolean));
}

/** An element around those of the panels or nodes that exist, or nothing if none does. */
export function group(spec, ...members) {
  const nodes = members.filter(Boolean).map((member) => member.node ?? member);
  return nodes.length ? el(spec, {}, ...nodes) : null;
}

/** Space for text that changes. It is as high as the longest text needs, so nothing near it moves. */
export class Reserved {
  longest = "";

  constructor(spec, ...content) {
    this.sizer = el("div.sizer", { "aria-hidden": true });
    this.node = el(`${spec}.reserved`, {}, this.sizer, el("div.content", {}, ...content));
  }

  /** While `key` stays the same, the space only grows. */
  fit(key, texts) {
    if (texts === this.texts) return;
    if (key !== this.key) this.longest = "";
    Object.assign(this, { key, texts });
    for (const text of texts) if (text.length > this.longest.length) this.longest = text;
    setAttribute(this.sizer, "data-text", this.longest);
  }
}

const ICONS = {
  first: "M4 3v10M12 3 7 8l5 5",
  back: "M10.5 3l-5 5 5 5",
  next: "M5.5 3l5 5-5 5",
  last: "M12 3v10M4 3l5 5-5 5",
  play: "M5 3v10l8-5z",
  pause: "M4.5 3h1.5v10H4.5zM10 3h1.5v10H10z",
  move: "M4 2.5v10l3-2.8 2 4 1.5-.7-2-4H12z",
  draw: "M9 12H2V3h11v4.5M12.5 10v5M10 12.5h5",
  pan: "M8 1.5v13M1.5 8h13M6 3.5l2-2 2 2M6 12.5l2 2 2-2M3.5 6l-2 2 2 2M12.5 6l2 2-2 2",
  undo: "M6 3 3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
  redo: "M10 3l3 3-3 3M13 6H6.5a3.5 3.5 0 0 0 0 7H9",
  copy: "M6 6h8v8H6zM10 3.5V2H2v8h1.5",
  bin: "M2.5 4h11M6 4V2h4v2M4 4l.7 10h6.6L12 4",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
  arrow: "M2 8h12M9.5 3.5 14 8l-4.5 4.5",
  keys: "M1.5 4h13v8.5h-13zM4.5 7h0M7 7h0M9.2 7h0M11.5 7h0M5.5 10h5",
};

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.setAttribute("class", name);
  svg
    .appendChild(document.createElementNS(svg.namespaceURI, "path"))
    .setAttribute("d", ICONS[name]);
  return svg;
}

export function iconButton(name, label, onclick, title = label) {
  return el("button.icon", { type: "button", "aria-label": label, title, onclick }, icon(name));
}

export function textButton(text, title, onclick, iconName) {
  return el("button", { type: "button", title, onclick }, iconName && icon(iconName), text);
}

/** Buttons of which one is pressed. Each choice is [value, text, title, icon]. */
export class Switch {
  constructor(label, choices, choose) {
    this.values = choices.map(([value]) => value);
    const buttons = choices.map(([value, text, title, iconName]) =>
      textButton(text, title, () => choose(value), iconName),
    );
    this.node = el("div.switch", { role: "group", "aria-label": label }, ...buttons);
  }

  show(value) {
    this.values.forEach((each, at) =>
      setAttribute(this.node.children[at], "aria-pressed", each === value),
    );
  }
}
