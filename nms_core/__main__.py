"""`python -m nms_core` is the `nms-explorer` command."""

from nms_core.cli import launch

launch()
