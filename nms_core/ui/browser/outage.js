// Says when the server is out of reach, and reports when it is back.
// It reads Streamlit's own marks on the page, which tests/browser/test_outage.py depends on too.

const OFFLINE =
  "Offline: the server cannot be reached. Edits of boxes are kept, and take effect when it is back.";

/** A line across the foot of the page. Call it with no text to take it away. */
function banner(id, text) {
  document.getElementById(id)?.remove();
  if (!text) return;
  const line = Object.assign(document.createElement("p"), { id, className: "nms-banner" });
  line.setAttribute("role", "alert");
  line.textContent = text;
  document.body.append(line);
}

/** Streamlit's dialog would stop the visitor from working on. */
function closeConnectionDialog() {
  for (const dialog of document.querySelectorAll("[role=dialog]")) {
    if (dialog.textContent.startsWith("Connection error")) dialog.querySelector("[aria-label=Close]")?.click();
  }
}

function watchConnection(onReturn) {
  const app = document.querySelector("[data-testid=stApp]");
  const dialogs = new MutationObserver(closeConnectionDialog);
  const say = (offline) => {
    if (offline !== Boolean(document.getElementById("nms-offline"))) banner("nms-offline", offline && OFFLINE);
  };
  let connected = true;
  new MutationObserver(() => {
    const was = connected;
    connected = app.dataset.testConnectionState === "CONNECTED";
    if (connected === was) return;
    say(!connected);
    if (!connected) return dialogs.observe(document.body, { childList: true, subtree: true });
    dialogs.disconnect();
    onReturn();
  }).observe(app, { attributeFilter: ["data-test-connection-state"] });
  // A cut line looks connected for a long while. The player is the first to notice.
  addEventListener("nms-unanswered", () => app.dataset.testScriptState !== "running" && say(true));
  addEventListener("nms-reply", () => connected && say(false));
}
