"""Set-up compiles every kernel, so that no job has to."""

import importlib
import subprocess
import sys
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from landweave.core import selfcheck
from landweave.core.feedback import Feedback


def kernels():
    root = Path(selfcheck.__file__).parent
    for path in sorted(root.rglob("*.py")):
        if "@kernel" in path.read_text("utf-8"):
            parts = path.relative_to(root).with_suffix("").parts
            module = importlib.import_module(".".join([selfcheck.__package__, *parts]))
            yield from (value for value in vars(module).values() if isinstance(value, Dispatcher))


def never_run():
    """A kernel that another calls is compiled into that one."""
    called = {(k.__module__, name) for k in kernels() for name in k.py_func.__code__.co_names}
    return [
        f"{kernel.__module__}.{kernel.__name__}"
        for kernel in kernels()
        if not kernel.signatures and (kernel.__module__, kernel.__name__) not in called
    ]


def test_set_up_leaves_no_kernel_out():
    """In a process of its own, since other tests run kernels too."""
    child = subprocess.run([sys.executable, __file__], capture_output=True, text=True, check=False)
    assert child.returncode == 0, child.stderr


if __name__ == "__main__":
    assert never_run(), "The search finds no kernel."
    selfcheck.check([], Feedback())
    assert not never_run(), f"Call these in core/selfcheck.py: {never_run()}"
