"""The loop of `doubling`, apart so that only a job that needs it imports numba."""

from ..arrays import Floats
from ..jit import kernel


@kernel
def interpolate(values: Floats, top: int, left: int, out: Floats) -> None:
    """Interpolate one band without gaps. Each pixel is a quarter of the way to a neighbour."""
    for row in range(out.shape[0]):
        down = top + row
        near, far = values[down // 2], values[down // 2 + 2 * (down % 2) - 1]
        for col in range(out.shape[1]):
            own = (left + col) // 2
            other = own + 2 * ((left + col) % 2) - 1
            out[row, col] = 0.75 * (0.75 * near[own] + 0.25 * near[other]) + 0.25 * (
                0.75 * far[own] + 0.25 * far[other]
            )
