// The box × method table. A click on a box's name shows that box in the player.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function fate({ symbol, colour, text }, method) {
  const mark = element("b", { ariaHidden: "true", style: `color: ${colour}` }, symbol);
  const cell = element("td", { className: "fate" }, mark, ` ${text}`);
  cell.dataset.method = method;
  return cell;
}

export default function ({ data, parentElement }) {
  const show = (row, label) => {
    const player = document.querySelector("nms-player");
    player.showRow(row, label ?? undefined);
    player.scrollIntoView({ block: "end" });
  };
  const line = ({ row, label, name, detail, differs, cells, reason }) => {
    const title = `Show ${name} in the player`;
    const button = element(
      "button",
      { title, ariaLabel: title, onclick: () => show(row, label) },
      name,
    );
    return element(
      "tr",
      { className: differs ? "differs" : "" },
      element("th", { scope: "row" }, button, ` ${detail}`),
      ...cells.map((cell, at) => fate(cell, data.titles[at])),
      element("td", {}, reason),
    );
  };
  const headings = ["Box", ...data.titles, "Why"].map((text) =>
    element("th", { scope: "col" }, text),
  );
  const table = element(
    "table",
    { ariaLabel: "What each method does with each box" },
    element("thead", {}, element("tr", {}, ...headings)),
    element("tbody", {}, ...data.rows.map(line)),
  );
  table.dataset.testid = "nms-comparison";
  parentElement.querySelector("table")?.remove();
  parentElement.append(table);
}
