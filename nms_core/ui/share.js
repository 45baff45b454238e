// The Share control's links. Only the browser knows the step, and the address that visitors use.

const REPORT_DELAY = 200; // ms; the player may be playing

const withPresentation = (link, dark) => `${link}&present=1${dark ? "&embed_options=dark_theme" : ""}`;
const FIELDS = [
  ["Link", "opens what you see now", (link) => link],
  ["Presentation link", "the player alone, in large type", withPresentation],
  [
    "Embed code",
    "for a course page",
    (link, dark) =>
      `<iframe src="${withPresentation(link, dark).replaceAll("&", "&amp;")}" title="NMS Explorer" ` +
      `width="100%" height="720" style="border: 0" allowfullscreen></iframe>`,
  ],
];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function copy(input) {
  input.focus();
  input.select();
  // Unlike navigator.clipboard, this also works for a classroom server on plain HTTP.
  return document.execCommand("copy");
}

function field([name, purpose], index) {
  const input = element("input", { readOnly: true, ariaLabel: name, onfocus: () => input.select() });
  const button = element("button", { ariaLabel: `Copy ${name.toLowerCase()}` }, "Copy");
  const status = element("span", { role: "status" });
  button.onclick = () => (status.textContent = copy(input) ? "✓ Copied" : "Press Ctrl+C to copy");
  input.onblur = () => (status.textContent = "");
  const heading = element("p", {}, element("b", {}, name), element("small", {}, purpose), status);
  const row = element("div", { className: "row" }, input, button);
  if (index === 1) row.append(element("a", { target: "_blank", ariaLabel: "Open the presentation" }, "Open"));
  return element("div", { className: "field" }, heading, row);
}

export default function ({ data, parentElement, setStateValue }) {
  let root = parentElement.querySelector(".links");
  if (!root) {
    root = element("div", { className: "links" }, ...FIELDS.map(field));
    parentElement.append(root);
  }
  root.hidden = !data.query;
  root.watcher?.disconnect();

  const step = () => Number(document.documentElement.dataset.nmsStep) || null;
  const report = () => {
    const now = step() ?? 1;
    if (data.tellStep && root.reported !== now) setStateValue("step", (root.reported = now));
  };
  const { dark } = data;
  const show = () => {
    const link = `${location.origin}${location.pathname}?${data.query}${step() ? `&step=${step()}` : ""}`;
    root.querySelectorAll("input").forEach((input, index) => (input.value = FIELDS[index][2](link, dark)));
    root.querySelector("a").href = withPresentation(link, dark);
  };
  root.watcher = new MutationObserver(() => {
    show();
    clearTimeout(root.timer);
    root.timer = setTimeout(report, REPORT_DELAY);
  });
  root.watcher.observe(document.documentElement, { attributeFilter: ["data-nms-step"] });
  show();
  report();
  return () => {
    root.watcher.disconnect();
    clearTimeout(root.timer);
  };
}
