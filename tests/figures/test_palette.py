from itertools import combinations

import numpy as np
import pytest

from nms_core import METHODS
from nms_core.figures.palette import DARK, LIGHT

both_themes = pytest.mark.parametrize("palette", [LIGHT, DARK], ids=["light", "dark"])


def luminance(colour):
    channels = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def contrast(*colours):
    """As WCAG 2 defines it."""
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


def groups(palette):
    return [list(palette.fates.values()), list(palette.outcomes.values()), palette.categories]


@both_themes
def test_marks_and_text_stand_out_enough_for_wcag_aa(palette):
    for style in (style for group in groups(palette) for style in group):
        assert contrast(style.colour, palette.background) >= 3, style
        assert contrast(style.colour, style.ink) >= 4.5, style
    for colour in (palette.text, palette.muted, palette.accent):
        assert contrast(colour, palette.surface) >= 4.5


@both_themes
def test_no_two_styles_differ_by_colour_alone(palette):
    for group in groups(palette):
        for one, other in combinations(group, 2):
            assert one.symbol != other.symbol
            assert one.marker != other.marker


@both_themes
def test_scales_read_in_grey(palette):
    for stops in palette.scales.values():
        assert len(set(np.sign(np.diff([luminance(stop) for stop in stops])))) == 1


def test_each_method_has_a_style_of_its_own():
    assert len({LIGHT.series(number).colour for number in range(len(METHODS))}) == len(METHODS)
