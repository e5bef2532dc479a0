"""Pretrained networks, from the model hub or a folder. Only JSON and safetensors are read."""

from __future__ import annotations

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...catalogue.photos import BACKBONES
from ...catalogue.values import exists
from ...errors import LandweaveError
from ...feedback import Feedback
from ...process import borrow, environment
from .photo import store

OPEN_CLIP = ("open_clip_config.json", "open_clip_model.safetensors")
TOKENIZER = ("tokenizer.json", "tokenizer_config.json")
TIMM = ("config.json", "model.safetensors")

_QUIET_HUB = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
}


@dataclass(frozen=True)
class Backbone:
    name: str
    """On the hub, or the last part of a folder's path."""
    folder: Path
    shortcuts: bool = True
    """Whether SigLIP may run in less than float32."""

    @property
    def reads_text(self) -> bool:
        """Whether it is a vision-language model."""
        return _holds(self.folder, OPEN_CLIP + TOKENIZER)

    @property
    def files(self) -> list[Path]:
        """Its configuration and its weights."""
        return [self.folder / name for name in (OPEN_CLIP if self.reads_text else TIMM)]

    def configuration(self) -> Any:
        return json.loads(self.files[0].read_bytes())

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same network wherever it lies, from 256 pieces of its weights."""
        configuration, weights = self.files
        digest = hashlib.sha256(configuration.read_bytes())
        size = weights.stat().st_size
        with weights.open("rb") as file:
            for piece in range(256):
                file.seek(size * piece // 256)
                digest.update(file.read(256))
        return digest.hexdigest()[:32]


def find_backbone(given: str, feedback: Feedback) -> Backbone:
    """Find a network by folder, short name or hub name. One at hand is not downloaded."""
    borrow(environment(**_QUIET_HUB))
    given = given.strip()
    if exists(path := os.path.expanduser(given)):  # noqa: PTH111  # this one never raises
        folder = Path(path).absolute()
        return _complete(Backbone(folder.name, folder))
    short = {_key(name): full for name, full in BACKBONES.items()}
    name = short.get(_key(given), given)
    if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
        raise LandweaveError(f"The folder “{given}” was not found: check BACKBONE.")
    if _is_whole(by_hand := store() / "models" / name.rpartition("/")[2]):
        return Backbone(name, by_hand)
    return _download(name if "/" in name else _timm_name(name), feedback)


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _holds(folder: Path, names: tuple[str, ...]) -> bool:
    return all((folder / name).is_file() for name in names)


def _is_whole(folder: Path) -> bool:
    return _holds(folder, OPEN_CLIP + TOKENIZER) or _holds(folder, TIMM)


def _complete(backbone: Backbone) -> Backbone:
    if not _is_whole(backbone.folder):
        raise LandweaveError(
            f"“{backbone.name}” lacks some of a model's files: an OpenCLIP model needs "
            f"{', '.join(OPEN_CLIP + TOKENIZER)}, and a timm model {' and '.join(TIMM)}."
        )
    return backbone


def _timm_name(name: str) -> str:
    import timm

    with suppress(RuntimeError):
        if timm.is_model(name) and (hub_id := timm.get_pretrained_cfg(name).hf_hub_id):
            return str(hub_id)
    raise LandweaveError(
        f"There is no backbone called “{name}”: give its folder as BACKBONE, or one of "
        f"{', '.join(BACKBONES)}, or a name on the model hub such as timm/resnet18.a1_in1k."
    )


def _download(name: str, feedback: Feedback) -> Backbone:
    import httpx
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    for weights in (OPEN_CLIP[1], TIMM[1]):
        cached = try_to_load_from_cache(name, weights)
        if isinstance(cached, str) and _is_whole(Path(cached).parent):
            return Backbone(name, Path(cached).parent)
    feedback.info(f"Downloading the model {name}, once. No photo is sent anywhere.")
    try:
        # The user may name any model, and only its data files are fetched.
        folder = snapshot_download(name, allow_patterns=[*OPEN_CLIP, *TOKENIZER, *TIMM])  # nosec B615
    except (OSError, ImportError, RuntimeError, ValueError, httpx.HTTPError):
        speaks = re.search("clip|siglip", name, re.IGNORECASE)
        raise LandweaveError(
            f"The model {name} is not on this computer and could not be downloaded. Check its "
            "name, the connection and the proxy. Or fetch the files "
            f"{', '.join(OPEN_CLIP + TOKENIZER if speaks else TIMM)} from its page on the Hugging "
            f"Face model hub, and put them in {store() / 'models' / name.rpartition('/')[2]}"
        ) from None
    return _complete(Backbone(name, Path(folder)))
