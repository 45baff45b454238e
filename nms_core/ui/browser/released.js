// Release 0.1 kept one scene a tab, in a database of its own. Move those onto the shelf.

const RELEASED_STORES = ["view", "scene", "photo"];

async function openReleased() {
  const request = indexedDB.open("nms-explorer");
  request.onupgradeneeded = () => request.transaction.abort(); // there is none, so make none
  return done(request).catch(() => null);
}

async function adoptReleased(shelf) {
  const database = await openReleased();
  if (!database) return;
  const stores = (mode) => {
    const transaction = database.transaction(RELEASED_STORES, mode);
    return RELEASED_STORES.map((name) => transaction.objectStore(name));
  };
  const [views, scenes, photos] = await Promise.all(stores("readonly").map((s) => done(s.getAll())));
  for (const { tab, time, method, settings } of views) {
    const [saved, picture] = [scenes, photos].map((all) => all.find((each) => each.tab === tab));
    if (!saved) continue;
    const { scene, drawn } = saved;
    const { title = "", candidates } = JSON.parse(scene);
    const name = randomName();
    const photo = picture?.photo ? { digest: name, text: picture.photo } : null;
    const step = (tab === shelf.tab && Number(sessionStorage.nmsStep)) || null;
    const listed = { title, boxes: candidates.length, digest: name, sample: !drawn, work: drawn };
    const entry = { ...listed, name, tab, time, step, photo: photo && name, chosen: true, applied: 0 };
    await shelf.put({ ...entry, content: JSON.stringify({ scene, method, settings }) }, photo);
    for (const store of stores("readwrite")) store.delete(tab);
  }
  database.close();
}
