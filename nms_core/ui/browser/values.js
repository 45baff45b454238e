// The small values of state.keep. A tab gets back its own latest, or else the browser's.

const VALUE_PREFIX = "nms/";
const lastWritten = new Map();

function keptValues() {
  const stored = Object.entries({ ...localStorage, ...sessionStorage });
  const ours = stored.filter(([key]) => key.startsWith(VALUE_PREFIX));
  return Object.fromEntries(ours.map(([key, text]) => [key.slice(VALUE_PREFIX.length), JSON.parse(text)]));
}

function keepValues(values) {
  for (const [name, value] of Object.entries(values)) {
    const [key, text] = [VALUE_PREFIX + name, JSON.stringify(value)];
    if (lastWritten.get(key) === text) continue; // another tab may have a newer one by now
    sessionStorage.setItem(key, text);
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, text);
    lastWritten.set(key, text);
  }
}

const browserName = () => (localStorage.nmsBrowser ??= randomName());
