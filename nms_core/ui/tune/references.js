// The browser's copy of reference boxes: for each set of candidates, one text for each image.

// The second click of a double click would accept the next image unseen.
function dropRepeatedClick(event) {
  if (event.detail > 1 && event.target.closest?.("[class*=st-key-tune-accept]")) event.stopPropagation();
}

export default function ({ data, setTriggerValue }) {
  const name = `nms-references-${data.set}`;
  let kept = {};
  try {
    // Only this visit's changes are laid over the copy, so that two tabs do not undo each other.
    kept = { ...JSON.parse(localStorage.getItem(name)), ...data.changes };
    if (Object.keys(kept).length) localStorage.setItem(name, JSON.stringify(kept));
  } catch {
    if (!data.full && Object.keys(data.changes).length) setTriggerValue("full", true);
  }
  if (data.asking) setTriggerValue("kept", kept);
  if (!window.nmsDropsRepeatedClicks) addEventListener("click", dropRepeatedClick, true);
  window.nmsDropsRepeatedClicks = true;
}
