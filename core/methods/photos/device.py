"""Where the networks run: on an NVIDIA card if PyTorch finds one, or else on the processor."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch

from ...errors import LandweaveError

GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if GPU else "cpu")

_WITHOUT_CARD = "use the processor by setting the environment variable CUDA_VISIBLE_DEVICES to -1"
_one_at_a_time = threading.RLock() if GPU else nullcontext()


@contextmanager
def computing() -> Iterator[None]:
    """Run PyTorch, and say plainly if memory or the graphics card fails.

    Threads take turns on a card, so that its memory holds one batch and not one for each.
    """
    try:
        with _one_at_a_time:
            yield
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        if re.search("DefaultCPUAllocator|unable to mmap|paging file", cause):
            raise MemoryError from None
        if not re.search("CUDA|cuDNN|CUBLAS|NVIDIA", cause):
            raise
        if re.search("out of memory|ALLOC", cause):
            raise LandweaveError(
                "The graphics card ran out of memory: close programs that use it, or "
                f"{_WITHOUT_CARD}."
            ) from None
        raise LandweaveError(
            f"The graphics card failed ({cause}): update its driver, or {_WITHOUT_CARD}."
        ) from None
