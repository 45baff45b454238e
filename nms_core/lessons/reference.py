"""The reference table, made from the registry."""

from functools import cache
from html import escape

from nms_core.lessons.markup import mathml
from nms_core.methods import METHODS, Method

_KEY = (
    "{} is the sentinel, {} another box and {} its score; {} is the NMS IoU threshold."
    " In a matrix, boxes go by falling score, so {} means that {} is the better box."
)


def _entry(method: Method) -> str:
    about, source = method.about, escape(method.about.source)
    if about.url:
        source = f'<a href="{escape(about.url)}" target="_blank" rel="noreferrer">{source}</a>'
    facts = {
        "Cost": escape(about.cost),
        "When to use it": escape(about.use_when),
        "Where we differ from the original code": escape(about.differences),
        "Source": source,
    }
    listed = "".join(f"<dt>{name}</dt><dd>{fact}</dd>" for name, fact in facts.items() if fact)
    return (
        f"<article><h2>{escape(method.title)}</h2><p>{escape(about.idea)}</p>"
        f'<div class="math block">{mathml(about.latex, block=True)}</div>'
        f"<dl>{listed}</dl></article>"
    )


@cache
def reference_html() -> str:
    key = _KEY.format(*map(mathml, ("M", "b_j", "s_j", "t", "i<j", "i")))
    return f'<p>{key}</p><div class="methods">{"".join(map(_entry, METHODS.values()))}</div>'
