// The scenes that this browser has kept (see browser/shelf.js), to go back to.

const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function element(tag, textContent, ...children) {
  const made = Object.assign(document.createElement(tag), { textContent });
  made.append(...children);
  return made;
}

function row(entry) {
  const boxes = `${entry.boxes.toLocaleString()} ${entry.boxes === 1 ? "box" : "boxes"}`;
  const isOpen = entry.key === nmsVisit.shelf.keyOf(nmsVisit.name);
  const about = [boxes, entry.work && "your work", isOpen ? "open now" : when.format(entry.time)];
  const title = element("b", entry.title || "Untitled");
  const button = element("button", "", title, " ", element("span", about.filter(Boolean).join(" · ")));
  return Object.assign(button, { disabled: isOpen, onclick: () => nmsVisit.openRecent(entry) });
}

export default async function ({ parentElement }) {
  const rows = (await nmsVisit.recent()).map(row);
  const nothing = element("p", "Scenes that you draw, edit or open from files will be listed here.");
  parentElement.querySelector("div")?.remove();
  parentElement.append(element("div", "", ...(rows.length ? rows : [nothing])));
}
