"""What is asked when a file can be read in several ways."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from nms_core.formats.common.files import siblings_name
from nms_core.formats.common.photos import Photos
from nms_core.model.errors import InputError

if TYPE_CHECKING:
    from nms_core.model import Dataset

PREVIEW_ROWS = 8


class TablePreview(NamedTuple):
    name: str
    header: list[str]  # empty where the table has none
    rows: list[list[str]]  # the first few
    columns: list[str]  # the role that each column was given, or "-"


@dataclass(eq=False)
class Reading:
    """One way to read a file. `options` are the keywords of `load` that choose it."""

    title: str
    options: Mapping[str, str]
    preview: "Callable[[], Dataset[Any] | None]" = field(default=lambda: None, repr=False)

    @cached_property
    def dataset(self) -> "Dataset[Any] | None":
        """A few boxes of one image, read in this way. None if that ends in another error."""
        return self.preview()


class UnclearReading(InputError):
    """Several readings explain the files, or none does and a table's columns need naming.

    To answer for these files alone: `load(..., answers={error.name: reading.options})`.
    """

    def __init__(
        self,
        files: Sequence[str],
        doubt: str,
        readings: Sequence[Reading] = (),
        table: TablePreview | None = None,
    ) -> None:
        super().__init__(files, doubt, readings, table)
        self.files, self.readings = tuple(files), tuple(readings)
        self.name = files[0] if len(set(files)) == 1 else siblings_name(files[0])
        self.question = f"{self.name}{doubt if doubt.startswith(',') else ' ' + doubt}"
        self.table = table and table._replace(name=self.name)
        self.photos = Photos()
        self.flag_prefix = "--"  # "--truth-" where a command reads ground truth beside candidates

    def __str__(self) -> str:
        if not self.readings:
            return (
                f"{self.question} Add a header row, or name its columns in order, as in"
                f" {self.flag_prefix}columns image,x1,y1,x2,y2,score,class (- skips one)."
            )
        choices = [f"{self._flags(reading)} ({reading.title})" for reading in self.readings]
        return f"{self.question} Choose with {' or '.join(choices)}."

    def _flags(self, reading: Reading) -> str:
        flags = []
        for keyword, value in reading.options.items():
            joint = "=" if value.startswith("-") else " "  # or it would be taken for a flag
            typed = f'"{value}"' if " " in value else value
            prefix = "--" if keyword == "instances" else self.flag_prefix
            flags.append(f"{prefix}{keyword.replace('_', '-')}{joint}{typed}")
        return " ".join(flags)
