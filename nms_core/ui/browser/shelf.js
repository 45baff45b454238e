// The scenes that this browser keeps, in IndexedDB, which has room for photos.
// Each tab writes only its own copy of a scene, so no tab can undo another's work.

const MOST_WITH_WORK = 200;
const MOST_OTHERS = 30;
const STORES = ["entries", "contents", "photos"];

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

const randomName = () =>
  [...crypto.getRandomValues(new Uint8Array(16))].map((n) => n.toString(16).padStart(2, "0")).join("");

/** A reload keeps the tab's name. A duplicate finds it still in use, and takes another. */
function tabName() {
  const name = (!sessionStorage.nmsTabInUse && sessionStorage.nmsTab) || randomName();
  Object.assign(sessionStorage, { nmsTab: name, nmsTabInUse: "yes" });
  addEventListener("pagehide", () => sessionStorage.removeItem("nmsTabInUse"));
  return name;
}

class Shelf {
  static async open() {
    const tab = tabName();
    const request = indexedDB.open("nms-explorer-scenes", 1);
    request.onupgradeneeded = () => STORES.forEach((name) => request.result.createObjectStore(name));
    return Object.assign(new Shelf(), { tab, database: await done(request) });
  }

  stores(mode) {
    const transaction = this.database.transaction(STORES, mode);
    return [transaction, ...STORES.map((name) => transaction.objectStore(name))];
  }

  /** Newest first. */
  async entries() {
    const [, entries] = this.stores("readonly");
    return this.listed(await done(entries.getAll()));
  }

  /** A scene with edits that the server never saw is the visitor's work, whatever it was. */
  listed(entries) {
    const edited = ({ key }) => this.edits(key).length && { digest: key, work: true, chosen: true, sample: false };
    return entries.map((entry) => ({ ...entry, ...edited(entry) })).sort((a, b) => b.time - a.time);
  }

  /** Resolves, once all is on disk, to whether the scene's photo is there too. */
  async put({ content, ...fields }, photo) {
    const entry = { tab: this.tab, time: Date.now(), ...fields };
    entry.key = this.keyOf(entry.name, entry.tab);
    const [transaction, entries, contents, photos] = this.stores("readwrite");
    entries.put(entry, entry.key);
    contents.put(content, entry.key);
    if (photo) photos.put(photo.text, photo.digest);
    const found = entry.photo && photos.count(entry.photo);
    transaction.commit(); // or a reload in the next few milliseconds would undo it
    await done(transaction);
    this.setEdits(entry.key, this.edits(entry.key).filter(({ number }) => number > entry.applied));
    return !found || found.result > 0;
  }

  /** As saved_scene.Returned. */
  async take({ key, name, title, photo, chosen, step }) {
    const [, , contents, photos] = this.stores("readonly");
    const reads = [done(contents.get(key)), photo && done(photos.get(photo))];
    const [content, text] = await Promise.all(reads);
    return { name, title, content, photo: text || null, edits: this.edits(key), chosen, step };
  }

  keyOf(name, tab = this.tab) {
    return `${tab}/${name}`;
  }

  /** Those made since the scene was saved. Unlike IndexedDB, localStorage is written at once. */
  edits(key) {
    return JSON.parse(localStorage.getItem(`nms-edits/${key}`) ?? "[]");
  }

  setEdits(key, edits) {
    if (edits.length) localStorage.setItem(`nms-edits/${key}`, JSON.stringify(edits));
    else localStorage.removeItem(`nms-edits/${key}`);
  }

  addEdit(key, edit) {
    this.setEdits(key, [...this.edits(key).filter(({ gesture }) => gesture !== edit.gesture), edit]);
  }

  /** Each drawing once, however many tabs hold it. */
  distinct(entries) {
    const seen = new Set();
    return entries.filter(({ digest }) => !seen.has(digest) && seen.add(digest));
  }

  /** Drop the oldest. No number of samples and unedited images pushes a drawing out. */
  async tidy() {
    const [, entries, contents, photos] = this.stores("readwrite");
    const all = this.listed(await done(entries.getAll()));
    const drawings = this.distinct(all.filter(({ work }) => work)).slice(0, MOST_WITH_WORK);
    const keys = new Set([...drawings, ...all.slice(0, MOST_OTHERS)].map(({ key }) => key));
    for (const { key } of all.filter(({ key }) => !keys.has(key))) {
      entries.delete(key);
      contents.delete(key);
      this.setEdits(key, []);
    }
    const inUse = new Set(all.filter(({ key }) => keys.has(key)).map(({ photo }) => photo));
    for (const digest of await done(photos.getAllKeys())) if (!inUse.has(digest)) photos.delete(digest);
  }
}
