"""The player in a page, as tests drive it."""

from playwright.sync_api import expect

from nms_core import METHODS
from nms_core.addresses.lanes import parse_lanes
from nms_core.player.assets import script
from nms_core.player.payload import PlayerOptions
from nms_core.player.session import Session

_BARE_PAGE = """<meta name="viewport" content="width=device-width"><title>Player</title>
<body style="margin: 8px; font-family: sans-serif; --nms-chrome: 16px"><nms-player></nms-player>"""
_CONNECT = """
const send = async (message) =>
  document.querySelector("nms-player").show(JSON.parse(await answer(message)), send);
send(null);
"""

CHAIN = [[0, 0, 100, 100], [25, 0, 125, 100], [50, 0, 150, 100]], [0.9, 0.8, 0.7]


class Player:
    def __init__(self, page):
        self.page = page
        self.element = page.locator("nms-player")
        self.scene, self.step = self.part("scene"), self.part("step")
        self.sentence, self.reason = self.part("sentence"), self.part("reason")
        self.bars = self.part("scores").get_by_role("option")
        self.scene.locator("canvas[width]").wait_for()

    def part(self, name):
        return self.page.get_by_test_id(f"nms-{name}")

    def press(self, name):
        self.element.get_by_role("button", name=name, exact=True).click()

    def read(self, expression):
        """Evaluate with the first lane's panels in scope, once what is due has been painted."""
        return self.element.evaluate(
            f"""(player) => {{
              player.paint();
              const panels = {{ ...player.layout, ...player.layout.lanes[0] }};
              return {expression};
            }}"""
        )

    def marks(self, *fields):
        """How the scene draws each box, by its name."""
        values = ", ".join(f"{field}: mark.{field} ?? null" for field in fields)
        named = f"(mark) => [player.store.lead.boxes.name[mark.rank], {{ {values} }}]"
        return dict(self.read(f"panels.scene.marks.map({named})"))

    def caught_up(self):
        self.read("0")
        expect(self.element).to_have_attribute("data-pending", "0")

    def boxes(self):
        """As Python last reported them."""
        self.caught_up()
        rows = "[...panels.lane.ranksOfRow.keys()].sort((a, b) => a - b)"
        return self.read(f"{rows}.map((row) => panels.lane.cornersOf(row))")

    def spot(self, x, y):
        """Where a point of the scene is on the page."""
        left, top = self.read(f"panels.scene.camera.toScreen([{x}, {y}])")
        view = self.scene.bounding_box()
        return view["x"] + left, view["y"] + top

    def cell_spot(self, matrix, row, column):
        return self.read(f"panels.{matrix}.grid.spotOf({row}, {column})")

    def matrix(self, name, margins=0):
        """The values that a matrix prints, None where it prints none."""
        return self.read(
            f"""((model) => {{
              const slots = [...Array(model.rows.length + {margins}).keys()];
              const line = (row) => slots.map((column) => model.cell(row, column)?.value ?? null);
              return slots.map(line);
            }})(panels.{name}.grid.model)"""
        )

    def drag(self, start, end, release=True):
        start, end = self.spot(*start), self.spot(*end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        if release:
            self.page.mouse.up()


def live_player(page, scene, lanes="greedy", **options):
    """A player with a session of its own behind it, and no server."""
    session = Session(scene)
    session.offer(scene, parse_lanes(lanes, scene))

    def answer(message):
        if message:
            session.receive(message)
        return session.payload(PlayerOptions(**options)).decode()

    page.expose_function("answer", answer)
    page.set_content(_BARE_PAGE)
    page.add_script_tag(content=script() + _CONNECT, type="module")
    player = Player(page)
    player.session = session
    return player


def choose_method(player, method):
    page, core = player.page, [name for name, each in METHODS.items() if each.core]
    if method in core:
        page.get_by_role("radio").nth(core.index(method)).click()
    else:
        page.get_by_role("button", name="More methods").click()
        page.get_by_role("menuitem", name=METHODS[method].title).click()
    expect(player.part("pseudocode")).to_contain_text("".join(METHODS[method].pseudocode))


def start_from(page, source):
    page.get_by_role("button", name="Scene:").click()
    page.get_by_role("radio", name=source).click()


def step_through(player, trace):
    """From the first step to the last, each of which must read as in the trace."""
    for number, step in enumerate(trace.steps, 1):
        if number > 1:
            player.press("Next step")
        expect(player.step).to_have_text(f"Step {number} of {len(trace.steps)}")
        expect(player.sentence).to_have_text(step.sentence)


# Each flight is noted as it begins, since it is soon over.
WATCH_FLIGHTS = """window.flights = new Promise((begun) => new MutationObserver((changes) => {
  begun(changes.flatMap(({ addedNodes }) => [...addedNodes].map((chip) => chip.textContent)));
}).observe(player.motion.node, { childList: true }))"""


def step_at_leisure(player):
    """Steps that come in a hurry show no motion."""
    player.read(f"[{WATCH_FLIGHTS}, panels.scores.changedAt = -Infinity].length")
    player.press("Next step")
