import re

import pytest

from nms_core import tune
from nms_core.data import Workspace
from nms_core.figures.tuning.answer import answer_html


@pytest.mark.parametrize("goal", ["f1", "cost"])
def test_the_dot_lies_on_the_side_of_today_that_the_printed_change_says(goal):
    html = answer_html(tune(Workspace.bundled(), goal=goal, method="greedy"))
    dot, today = (
        float(re.search(rf'class="{part}" style="left: ([\d.]+)%', html)[1])
        for part in ("dot", "zero")
    )
    assert (dot > today) == ('<span class="big">+' in html)
