"""Names for the arrays that pass between stages."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's and numpy's own hints lose the element type at nearly every call,
# so these name the intent and leave the type open.
Pixels = NDArray[Any]  # uint8: (height, width) when grey, (height, width, 3) when BGR
Floats = NDArray[Any]
Ints = NDArray[Any]
Flags = NDArray[Any]
