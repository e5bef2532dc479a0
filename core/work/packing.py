"""A tile function with all that it holds, as bytes for a worker.

These bytes only ever go to workers that the user named. Nothing that is read back is a pickle.
"""

import io
from collections.abc import Callable
from importlib import import_module
from typing import Any

import cloudpickle


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if hasattr(value, "py_func"):  # a kernel goes by name, so that its compiled form is found
            return _imported, (value.py_func.__module__, value.py_func.__name__)
        return super().reducer_override(value)


def packed(function: Callable[..., Any]) -> bytes:
    _Packer(file := io.BytesIO()).dump(function)
    return file.getvalue()


def _imported(module: str, name: str) -> Any:
    return getattr(import_module(module), name)
