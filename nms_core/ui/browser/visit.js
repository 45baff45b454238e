// The browser's half of autosave.py. The other files of this folder come before it, in one scope.

const FIRST_RETRY = 3000; // ms, before an arrival is taken for lost
const LAST_RETRY = 6000;
const NOT_KEEPING = "This browser is not keeping your work, so a reload loses it. Save it from Share.";
const TOO_LARGE = "This scene is too large for the browser to keep. Save it from Share.";

class Visit {
  constructor(told) {
    this.address = new Address(told);
    this.ready = Shelf.open().then(async (shelf) => {
      this.shelf = shelf;
      await adoptReleased(shelf);
    });
    this.ready = this.ready.catch((error) => console.warn("Scenes cannot be kept.", error));
    watchConnection(() => this.send("reconnected", true));
    addEventListener("nms-edit", ({ detail: { epoch, edit } }) => {
      if (epoch === this.name) this.shelf?.addEdit(this.shelf.keyOf(epoch), edit);
    });
    addEventListener("popstate", () => this.wentBack());
    // A page that was put aside whole holds an old scene, and has given up the tab's name.
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  }

  /** Called when a session starts and when the page changes. */
  hear(told, send) {
    Object.assign(this, { told, send });
    if (told.page !== this.page) this.leave();
    this.page = told.page;
    shareTheme(told.pages);
    if (!told.asking || this.answered === told.session) return;
    this.answered = told.session;
    this.answer(FIRST_RETRY);
  }

  /** Explore's player may have gone before its last edits arrived. */
  leave() {
    const edits = this.shelf?.edits(this.shelf.keyOf(this.name)) ?? [];
    if (edits.length && !this.told.asking) this.send("edits", { name: this.name, edits });
  }

  /** A store that fails is tried again: WebKit's does while a page is being reloaded. */
  async answer(patience) {
    await this.ready;
    const givingUp = !this.shelf || patience > LAST_RETRY;
    const bare = () => givingUp && { query: location.search.slice(1) };
    const arrival = await this.arrival(this.name).catch(bare);
    if (this.session === this.told.session) return; // it has been heard
    if (arrival) this.open({ ...arrival, first: true });
    clearTimeout(this.retry);
    this.retry = setTimeout(() => this.answer(patience * 2), patience);
  }

  /** Which scene comes back: the one that the address was written for, or none if it is a link. */
  async arrival(knownName) {
    const { shelf, told } = this;
    const query = new URLSearchParams(location.search);
    const onScenePage = told.scenePages.includes(splitPath(location.pathname, told.pages).page);
    const name = knownName ?? (onScenePage && (sceneOfAddress() ?? query.get("kept")));
    const isLink = onScenePage && told.sceneKeys.some((key) => query.has(key));
    const entries = await shelf.entries();
    const own = entries.filter(({ tab }) => tab === shelf.tab);
    const named = [...own, ...entries].find((entry) => entry.name === name);
    const lastChosen = entries.find(({ chosen }) => chosen);
    const inherited = told.anyTab && !lastChosen?.sample ? lastChosen : undefined;
    const entry = named ?? (isLink ? undefined : (own[0] ?? inherited));
    return {
      query: String(query),
      scene: entry && (await shelf.take(entry)),
      written_here: Boolean(named),
      from_other_tab: Boolean(entry && !named && !own.length),
      left_behind: Boolean(!entry && own[0]?.work && own[0].chosen),
      browser: browserName(),
      values: keptValues(),
    };
  }

  async wentBack() {
    const name = history.state?.nmsScene;
    if (!name || name === this.name) return;
    this.address.show(null);
    this.open(await this.arrival());
  }

  open(arrival) {
    this.send("arrival", { ...arrival, session: this.told.session });
  }

  /** For the Scene menu. */
  async recent() {
    const entries = this.shelf ? this.shelf.distinct(await this.shelf.entries()) : [];
    return entries.filter(({ sample }) => !sample);
  }

  async openRecent(entry) {
    const scene = await this.shelf.take(entry);
    // Another tab's scene opens as a copy: this tab may hold its own state of the same one.
    const name = entry.tab === this.shelf.tab ? entry.name : "";
    if (name !== this.name) this.open({ scene: { ...scene, name, chosen: true }, written_here: true });
  }

  async save({ session, serial, page, query, entry, photo, values }) {
    // A change of theme runs every component again, with data that may be out of date.
    if (session !== this.told.session || (session === this.session && serial <= this.serial)) return;
    const isNew = entry && entry.name !== this.name;
    Object.assign(this, { session, serial, name: entry?.name });
    try {
      const writing = entry && this.shelf?.put(entry, photo);
      keepValues(values);
      if (!this.shelf) throw new Error("There is no database.");
      if ((await writing) === false) this.send("lacksPhoto", true);
      if (isNew) this.shelf.tidy().catch(console.warn);
      banner("nms-unkept", entry && !entry.fits && TOO_LARGE);
    } catch (error) {
      console.warn(NOT_KEEPING, error);
      banner("nms-unkept", entry?.work && entry.chosen && NOT_KEEPING);
    }
    // Only now, so that a reload finds the scene that the address names, and with it the photo.
    if (session === this.session && serial === this.serial) this.address.show(page, query, entry?.name);
  }
}

export default function ({ data, setTriggerValue }) {
  if (window.nmsKeeping) return location.reload(); // this page was opened under release 0.1
  (window.nmsVisit ??= new Visit(data)).hear(data, setTriggerValue);
}
