"""The check that nothing on a page is cut off, off the screen or overprinted."""

from pathlib import Path

SIZES = [(390, 844), (800, 600), (1024, 768), (1366, 650), (1366, 768), (1920, 1080)]
_FAULTS = Path(__file__).with_name("layout.js").read_text(encoding="utf-8").strip().rstrip(";")
# The player measures its panels in one frame and paints them in the next; then bars may slide.
_AT_REST = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  for (let turn = 0; turn < 4; turn++) await frame();
  const roots = [document];
  for (const root of roots) {
    for (const node of root.querySelectorAll("*")) if (node.shadowRoot) roots.push(node.shadowRoot);
    for (const animation of root.getAnimations()) {
      if (animation.effect.getComputedTiming().endTime < Infinity) animation.finish();
    }
  }
  await frame();
}"""


def layout_faults(page, within="body"):
    """One sentence for each fault, in shadow roots and among the player's labels too."""
    page.evaluate(_AT_REST)
    return page.locator(within).first.evaluate(_FAULTS)


def faults_at_every_size(page, within="body", sizes=SIZES):
    faults = []
    for width, height in sizes:
        page.set_viewport_size({"width": width, "height": height})
        faults += [f"{width} × {height}: {fault}" for fault in layout_faults(page, within)]
    return faults
