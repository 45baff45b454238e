// The browser's copy of the open scene: one record a tab, in IndexedDB, which has room for photos.

const MOST_TABS = 10;
const PARTS = ["view", "scene", "photo"];

// Each mounted part may be a module of its own, so what they share hangs on the window.
const shared = (window.nmsKeeping ??= { asked: null, written: {}, database: null, tab: null });

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

function open() {
  shared.tab = sessionStorage.nmsTab ??= `${Date.now()}-${Math.random()}`;
  addEventListener("pagehide", () => {
    sessionStorage.nmsStep = document.documentElement.dataset.nmsStep ?? "";
  });
  const request = indexedDB.open("nms-explorer", 1);
  request.onupgradeneeded = () => PARTS.forEach((part) => request.result.createObjectStore(part));
  return done(request);
}

async function stores(mode) {
  const transaction = (await (shared.database ??= open())).transaction(PARTS, mode);
  return Object.fromEntries(PARTS.map((part) => [part, transaction.objectStore(part)]));
}

const newestFirst = async (store) => (await done(store.getAll())).sort((a, b) => b.time - a.time);

async function write({ part, visit, serial, ...values }) {
  // A change of theme runs every component again, with data that may be out of date.
  const last = shared.written[part];
  if (last?.visit === visit && last.serial >= serial) return;
  shared.written[part] = { visit, serial };
  const store = await stores("readwrite");
  store[part].put({ ...values, tab: shared.tab, time: Date.now() }, shared.tab);
  if (part !== "view") return;
  for (const { tab } of (await newestFirst(store.view)).slice(MOST_TABS)) {
    PARTS.forEach((name) => store[name].delete(tab));
  }
}

async function restore({ visit, anyTab }, setTriggerValue) {
  if (shared.asked === visit) return;
  // A second visit in one page means that the server has restarted.
  const step = shared.asked ? document.documentElement.dataset.nmsStep : sessionStorage.nmsStep;
  shared.asked = visit;
  const store = await stores("readonly");
  const views = await newestFirst(store.view);
  const own = views.find(({ tab }) => tab === shared.tab);
  const view = own ?? (anyTab ? views[0] : null);
  if (!view) return;
  const [scene, photo] = await Promise.all([store.scene, store.photo].map((s) => done(s.get(view.tab))));
  if (!scene || !(own || scene.drawn)) return;
  setTriggerValue("saved", {
    scene: scene.scene,
    photo: photo?.photo ?? null,
    method: view.method,
    settings: view.settings,
    step: Number(step) || null,
    own_tab: Boolean(own),
  });
}

export default function ({ data, setTriggerValue }) {
  const work = data.part ? write(data) : restore(data, setTriggerValue);
  work.catch((error) => console.warn("This browser does not let the app keep the scene.", error));
}
