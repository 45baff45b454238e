"""Where the bundled course teaches each method. Asking reads no lesson."""

_TAUGHT_AT = {
    "none": ("duplicates", 1),
    "greedy": ("greedy", 1),
    "diou": ("crowds", 4),
    "soft": ("soft", 1),
    "fast": ("chain", 1),
    "cluster": ("chain", 3),
    "matrix": ("matrix", 1),
    "darknet": ("darknet", 1),
}


def lesson_query(method: str) -> dict[str, str]:
    """The query of the Learn page that explains a method: at least, the reference table."""
    lesson, part = _TAUGHT_AT.get(method, ("reference", 1))
    return {"lesson": lesson, "part": str(part)}
