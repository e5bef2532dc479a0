"""Wall time and peak memory, on a chosen number of cores."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from scenes import ENV

from landweave.core.parallel import single_threaded

# Our own settings, and what the first download of a photo model needs.
_PASSED_ON = ("LANDWEAVE_", "HF_", "SSL_CERT_", "HTTPS_PROXY", "https_proxy")


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


@contextmanager
def cores(count: int) -> Iterator[None]:
    """For this process and all that it starts."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def best_of(function: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    with cores(1), single_threaded():
        return min(once() for _ in range(repeats))


def command(arguments: Sequence[object], given: str = "", count: int = 1) -> Cost:
    """GNU time measures the memory, as a child's own figure would include ours at the fork."""
    plain = {"PATH": os.defpath, "HOME": os.environ["HOME"], "LANG": "C.UTF-8"}
    plain |= {name: os.environ[name] for name in os.environ if name.startswith(_PASSED_ON)}
    with cores(count), tempfile.NamedTemporaryFile("r") as measured:
        timed = [shutil.which("time"), "-f", "%e %M", "-o", measured.name, *arguments]
        done = subprocess.run(
            list(map(str, timed)),
            input=given,
            text=True,
            capture_output=True,
            env=plain,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)
        seconds, kilobytes = map(float, measured.read().split())
    return Cost(seconds, kilobytes / 1024)


def algorithm(
    name: str,
    inputs: Mapping[str, object],
    through: str = "landweave",
    count: int = 1,
    root: Path = ENV.parent,
) -> Cost:
    """A whole run, from the start of `landweave` or `qgis_process` to its end."""
    job = json.dumps({"inputs": inputs}, default=str)
    full = name if ":" in name else f"landweave:{name}"
    # The checks' own Python has what photos need, and the first release runs on it too.
    in_python = through == "python" or (through == "landweave" and "PHOTOS" in inputs)
    program = ["python", "-m", "landweave"] if in_python else [through]
    return command([root / ".env/bin" / program[0], *program[1:], "run", full, "-"], job, count)


def report(name: str, ours: Cost, peer: str, theirs: float) -> None:
    print(f"{name}: {ours}; {peer} {theirs:.2f} s; {theirs / ours.seconds:.1f}x")
