from itertools import combinations

import numpy as np
import pytest
from matplotlib.font_manager import findfont, get_font

from nms_core import METHODS
from nms_core.figures.palette import DARK, LIGHT
from nms_core.figures.slides.lettering import font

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


def test_no_class_is_marked_like_a_fate_or_an_outcome():
    fates, outcomes, classes = ({style.symbol for style in group} for group in groups(LIGHT))
    assert not classes & (fates | outcomes | {LIGHT.disputed.symbol})


@pytest.mark.parametrize("bold", [False, True])
def test_the_slides_font_has_every_symbol(bold):
    letters = get_font(findfont(font(bold))).get_charmap()
    assert all(ord(style.symbol) in letters for group in groups(LIGHT) for style in group)
