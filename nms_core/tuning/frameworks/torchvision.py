"""torchvision.ops.nms."""

from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.scaffold import RANKS, function_snippet
from nms_core.tuning.frameworks.common.target import Ability, Snippet, Target

_SUPPRESS = f"""
def _suppress(boxes, iou_threshold):
    {RANKS}
    ranks = torch.arange(len(boxes), 0, -1).to(boxes)
    return torchvision.ops.nms(boxes, ranks, iou_threshold)
"""


def _write(plan: Plan) -> Snippet:
    imports = "import torch\nimport torchvision"
    return function_snippet(plan, "torchvision", imports, _SUPPRESS, torch=True)


TORCHVISION = Target("torchvision", "torchvision", _write, (Ability("greedy"),))
