"""Each method as a few lines of plain NumPy: to read, to copy, and to test the kernels against."""

from nms_core.lessons.listings.following import Frame, follow
from nms_core.lessons.listings.listing import Listing, of

__all__ = ["Frame", "Listing", "follow", "of"]
