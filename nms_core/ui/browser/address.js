// Writes the address of Explore and Compare: Python's query, and the player's step.
// The history entry also gets the scene's name, so that Back and a reload find its latest state.

const ADDRESS_DELAY = 100; // ms after a step, which must be painted first
const ADDRESS_RETRY = 1000; // ms: browsers refuse changes that come too quickly
const MOST_REPLACED = 5;

class Address {
  constructor({ keys, pages }) {
    Object.assign(this, { keys, pages });
    const onStep = new MutationObserver(() => this.writeIn(ADDRESS_DELAY));
    onStep.observe(document.documentElement, { attributeFilter: ["data-nms-step"] });
    addEventListener("beforeunload", () => this.write());
  }

  /** A null query leaves the address alone. */
  show(page, query, name) {
    Object.assign(this, { page, query, name });
    this.write();
  }

  writeIn(delay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.write(), delay);
  }

  write() {
    if (!this.query || splitPath(location.pathname, this.pages).page !== this.page) return;
    const now = new URLSearchParams(location.search);
    const step = document.documentElement.dataset.nmsStep ?? now.get("step");
    const atStart = this.page === "explore" && step === "1";
    const others = new URLSearchParams([...now].filter(([key]) => !this.keys.includes(key)));
    const search = `?${[this.query, step && !atStart && `step=${step}`, String(others)].filter(Boolean).join("&")}`;
    if (search === location.search && history.state?.nmsScene === this.name) return;
    this.writeIn(ADDRESS_RETRY);
    if (history.state?.nmsScene === this.name) noteReplaced(this.name);
    history.replaceState({ nmsScene: this.name }, "", search);
  }
}

const replacedAddresses = () => JSON.parse(sessionStorage.nmsReplaced ?? "[]");

function noteReplaced(name) {
  try {
    const latest = [{ search: location.search, name }, ...replacedAddresses()];
    sessionStorage.nmsReplaced = JSON.stringify(latest.slice(0, MOST_REPLACED));
  } catch {
    // A frame may have no storage, and then keeps no scene to find again.
  }
}

/** The scene that this address was written for, if it was. */
function sceneOfAddress() {
  // A reload that is overtaken by a new address loads the old one, without its history state.
  const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  const overtaken = reloaded && replacedAddresses().find(({ search }) => search === location.search);
  return history.state?.nmsScene ?? (overtaken ? overtaken.name : undefined);
}

/** The page that a path leads to, and what comes before its name. Explore has no name there. */
function splitPath(path, pages) {
  const [, base, last] = path.replace(/\/$/, "").match(/^(.*?)\/?([^/]*)$/);
  return pages.includes(last) ? { base, page: last } : { base: path.replace(/\/$/, ""), page: "explore" };
}
