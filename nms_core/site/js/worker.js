// Python, off the page's thread. The first message says where its files are; each later one is a
// request, and gets a reply or an error.

const START = `
import sys
from functools import cache
from pathlib import Path

sys.path.insert(0, "/course")

@cache
def pages():
    from nms_core.site.pages import Pages
    return Pages(Path("/course/course.json").read_bytes())

def reply(page, sent):
    if page != "check":
        return pages().reply(page, sent)
    from nms_core.site.homework import checked
    return checked(sent)

reply
`;

async function bytes(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} is missing (${response.status}).`);
  return response.arrayBuffer();
}

async function start({ runtime, wheels, python }) {
  const archives = Promise.all([python, ...wheels].map(bytes));
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(
    ["pyodide.js", "pyodide.asm.js"].map((name) => import(runtime + name)),
  );
  const pyodide = await loadPyodide({ indexURL: runtime, createPyodideModule });
  for (const archive of await archives) {
    pyodide.unpackArchive(archive, "zip", { extractDir: "/course" });
  }
  return pyodide.runPython(START);
}

let started = null;

onmessage = async ({ data }) => {
  try {
    const reply = await (started ??= start(data));
    postMessage({ reply: data.page ? reply(data.page, data.sent) : "null" });
  } catch (error) {
    postMessage({ error: String(error.message ?? error) });
  }
};
