"""What other pages need to know of the course, without reading a lesson."""

FOLDER_VARIABLE = "NMS_EXPLORER_LESSONS"  # names the folder of a teacher's own lessons
REFERENCE = "reference"  # the table of methods, which follows the last lesson
PURPOSE = (
    "A detector finds each object many times. Non-maximum suppression (NMS) keeps the best box"
    " and removes its duplicates."
)

_TAUGHT_AT = {
    "none": ("duplicates", 1),
    "greedy": ("greedy", 1),
    "diou": ("crowds", 4),
    "soft": ("soft", 1),
    "fast": ("chain", 1),
    "cluster": ("chain", 3),
    "matrix": ("matrix", 1),
    "darknet": ("darknet", 1),
    "nmm": ("seams", 2),
    "wbf": ("seams", 3),
}


def lesson_query(method: str) -> dict[str, str]:
    """The query of the Learn page that explains a method: at least, the reference table."""
    lesson, part = _TAUGHT_AT.get(method, (REFERENCE, 1))
    return {"lesson": lesson, "part": str(part)}
