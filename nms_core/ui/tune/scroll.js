// Brings one element into view, and holds it there while the charts above it take their room.

const HOLD_MS = 1500;

export default function ({ data: selector, parentElement }) {
  if (parentElement.scrolledTo === selector) return;
  parentElement.scrolledTo = selector;
  const observer = new ResizeObserver(() => document.querySelector(selector)?.scrollIntoView({ block: "nearest" }));
  observer.observe(document.querySelector("[data-testid=stMainBlockContainer]"));
  const release = () => observer.disconnect();
  setTimeout(release, HOLD_MS);
  addEventListener("wheel", release, { once: true });
}
