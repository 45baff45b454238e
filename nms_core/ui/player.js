// Mounts <nms-player>. Streamlit sends a component's script again with each change of its data,
// so this one is small, and the shell brings the player's own.

export default async function ({ data, parentElement, setStateValue }) {
  await customElements.whenDefined("nms-player");
  const player =
    parentElement.querySelector("nms-player") ??
    parentElement.appendChild(document.createElement("nms-player"));
  const { shortcut, payload } = JSON.parse(new TextDecoder().decode(data));
  player.shortcut = shortcut;

  // See shortcut.py. Wherever it fails, a rerun does the same work.
  async function send(message) {
    if (message.settled) return setStateValue("message", message);
    const request = fetch(shortcut, { method: "POST", body: JSON.stringify(message) });
    const reply = await request.then((response) => response.ok && response.json()).catch(() => null);
    if (!player.isConnected || player.shortcut !== shortcut) return;
    if (reply) player.show(reply, send);
    else setStateValue("message", message);
  }
  player.show(payload, send);
}
