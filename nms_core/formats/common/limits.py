"""How much input is accepted. Each limit lies well above what a COCO-sized set needs."""

from nms_core.model.errors import InputError

BOXES = 20_000_000
BOXES_PER_IMAGE = 1_000_000
FILES = 500_000
FILE_BYTES = 2_000_000_000
# YAML and XML are parsed into Python objects whole.
NAMES_BYTES = 1_000_000
XML_BYTES = 200_000_000
ZIP_BYTES = 20_000_000_000
# Files of boxes shrink about tenfold. Small files may shrink by any ratio.
ZIP_RATIO = 200
ZIP_RATIO_FROM_BYTES = 50_000_000
PIXELS = 80_000_000  # of one photo or mask
OUTLINE_PIXELS = 1_000_000  # the length of one mask's polygons
MASK_RUNS = 500_000_000  # of all the masks in one file
NESTING = 100
COLUMNS = 1_000


def check(count: float, limit: int, what: str, where: str) -> None:
    if count > limit:
        raise InputError(f"{where}: too many {what} ({count:,.0f}). The limit is {limit:,}.")
