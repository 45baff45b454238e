// The page's end of a worker that runs Python (worker.js).

import { SITE } from "./from-python.js";

export const inSite = (path) => new URL(path, document.baseURI).href;

export class Python {
  waiting = []; // for replies, which come in the order of the requests

  constructor() {
    this.worker = new Worker(inSite(SITE.worker), { type: "module" });
    this.worker.onmessage = ({ data }) => {
      const { resolve, reject } = this.waiting.shift();
      if (data.error) reject(new Error(data.error));
      else resolve(JSON.parse(data.reply));
    };
    this.worker.onerror = ({ message }) =>
      this.stop(new Error(message ?? "its worker is missing."));
    const [runtime, python] = [SITE.runtime, SITE.python].map(inSite);
    this.ready = this.post({ runtime, python, wheels: SITE.wheels.map(inSite) });
  }

  post(message) {
    this.worker.postMessage(message);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  async ask(page, request) {
    const sent = JSON.stringify(request);
    await this.ready;
    return this.post({ page, sent });
  }

  stop(reason) {
    this.worker.terminate();
    for (const { reject } of this.waiting.splice(0)) reject(reason);
  }
}
