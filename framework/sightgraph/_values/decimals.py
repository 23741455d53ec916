"""Single-precision numbers as the decimals that they are written as."""

import numpy as np
from numpy.typing import NDArray


def shortened(values: NDArray[np.float32]) -> NDArray[np.float64]:
    """Doubles that print with few digits and read back as the same float32: 0.1, not 0.10000000149."""
    wide = values.astype(np.float64)
    with np.errstate(all="ignore"):  # Zero and what is not finite have no magnitude, and stay as they are.
        magnitudes = np.floor(np.log10(np.abs(wide)))
        pending = np.isfinite(magnitudes)
        for digits in (6, 7, 8, 9):
            scales = 10 ** (digits - 1 - magnitudes)
            rounded = np.rint(values * scales) / scales
            fits = pending & (rounded.astype(np.float32) == values)
            np.copyto(wide, rounded, where=fits)
            pending ^= fits
            if not pending.any():
                break
    return wide
