"""The player as one HTML file that needs no server, and as a notebook's output."""

from html import escape

from nms_core.model import Detections, Scene
from nms_core.model.errors import InputError
from nms_core.player.assets import script
from nms_core.player.lane import Lane, describe
from nms_core.player.parts import backdrop_chunk, masks_chunk
from nms_core.player.payload import PlayerOptions, encode
from nms_core.trace import Trace

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
:root {{ color-scheme: {scheme} }}
body {{ margin: 0; font-family: system-ui, sans-serif }}
nms-player {{ --nms-margin: 10px }}
</style>
</head>
<body>
<main><nms-player></nms-player></main>
<script type="application/json" id="payload">{payload}</script>
<script type="module">
{script}
const payload = JSON.parse(document.getElementById("payload").textContent);
document.querySelector("nms-player").show(payload);
</script>
</body>
</html>
"""


def _bare_scene(detections: Detections) -> Scene:
    """A blank canvas: the size of the masks, or a little more than the boxes take up."""
    if detections.masks is not None and len(detections):
        height, width = detections.masks.sizes[0].tolist()
    else:
        width, height = 1.05 * detections.boxes[:, 2:].max(axis=0, initial=0)
    return Scene(detections, width or 1, height or 1)


def offline_page(
    trace: Trace, scene: Scene | None = None, step: int | None = None, theme: str | None = None
) -> str:
    """`step` counts from 1. With no `theme`, the page follows the viewer's system."""
    scene, lane = scene or _bare_scene(trace.detections), Lane(trace)
    content = {
        "view": PlayerOptions(step=step or 1, theme=theme),
        "backdrop": backdrop_chunk(scene),
        "masks": masks_chunk(trace.detections),
        "lanes": [
            describe(trace.settings, None) | lane.chunks(with_reasons=True, with_listing=True)
        ],
    }
    title = " · ".join(filter(None, [scene.title, trace.settings.method.title, "NMS Explorer"]))
    # "<" occurs only inside strings, where "</script>" would otherwise end the element.
    payload = encode(content).decode().replace("<", "\\u003c")
    return _PAGE.format(
        title=escape(title), payload=payload, script=script(), scheme=theme or "light dark"
    )


def notebook_html(trace: Trace) -> str:
    """In a frame of its own, so that the notebook's styles and keys stay out."""
    try:
        page = offline_page(trace)
    except InputError as error:
        return f"<pre>{escape(repr(trace))}</pre><p>{escape(str(error))}</p>"
    return (
        '<div><iframe title="NMS, step by step" sandbox="allow-scripts"'
        f' style="width: 100%; height: 640px; border: 0" srcdoc="{escape(page)}">'
        "</iframe></div>"
    )
