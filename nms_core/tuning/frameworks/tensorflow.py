"""TensorFlow's non_max_suppression, hard and soft."""

from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.scaffold import RANKS, function_snippet
from nms_core.tuning.frameworks.common.target import Ability, Snippet, Target

_IMPORTS = "import numpy as np\nimport tensorflow as tf"
_Y_FIRST = "corners = boxes[:, [1, 0, 3, 2]].astype(np.float32)  # y1, x1, y2, x2"
_SUPPRESS = f"""
def _suppress(boxes, iou_threshold):
    {_Y_FIRST}
    {RANKS}
    ranks = np.arange(len(boxes), 0, -1, dtype=np.float32)
    return tf.image.non_max_suppression(corners, ranks, len(boxes), iou_threshold).numpy()
"""
_DECAY = f"""
def _decay(boxes, scores, sigma, score_threshold):
    {_Y_FIRST}
    kept, decayed = tf.image.non_max_suppression_with_scores(
        corners,
        scores.astype(np.float32),
        max_output_size=len(boxes),
        iou_threshold=1.0,  # older versions also cut at this in soft mode
        score_threshold=score_threshold * (1 - 1e-6),  # so that an equal score stays
        soft_nms_sigma=sigma / 2,  # its weight is exp(-IoU^2 / (2 soft_nms_sigma))
    )
    return kept.numpy(), decayed.numpy()
"""


def _write(plan: Plan) -> Snippet:
    helper = _SUPPRESS if plan.rule == "greedy" else _DECAY
    note = "It runs eagerly; in a graph, use tf.numpy_function."
    return function_snippet(plan, "tensorflow", _IMPORTS, helper, note)


TENSORFLOW = Target(
    "tensorflow", "TensorFlow", _write, (Ability("greedy"), Ability("gaussian")), tested=False
)
