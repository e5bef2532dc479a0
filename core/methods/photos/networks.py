"""Networks that turn photos and sentences into vectors. Importing this takes seconds."""

from __future__ import annotations

import json
import string
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from ...arrays import Array, Bytes, Floats
from ...errors import LandweaveError
from ...process import borrow
from . import towers
from .classifier import Tuned
from .device import DEVICE, GPU, computing
from .hub import TOKENIZER, Backbone
from .precision import bfloat16, first_supported, float32, int8

_NO_PUNCTUATION = str.maketrans("_", " ", string.punctuation.replace("_", ""))


@dataclass(frozen=True)
class Encoder:
    """Square photos in, a vector for each out."""

    network: Any
    side: int
    mean: Sequence[float]
    deviation: Sequence[float]
    batch: int = 8

    def features(self, pixels: Bytes) -> Any:
        values = torch.from_numpy(pixels).to(DEVICE) / 255
        values = (values - values.new_tensor(self.mean)) / values.new_tensor(self.deviation)
        return self.network(values.permute(0, 3, 1, 2))

    def __call__(self, pixels: Bytes) -> Floats:
        with computing(), torch.inference_mode():
            return self.features(pixels).cpu().numpy()


class _Strongest(torch.nn.Module):
    """A timm network up to its last feature map, and the greatest value of each feature."""

    def __init__(self, body: Any) -> None:
        super().__init__()
        body.pre_logits = torch.nn.Identity()  # VGG's dense layers, which are most of its size
        self.body = body

    def forward(self, photos: Any) -> Any:
        features = self.body.forward_features(photos)
        if features.ndim == 4 and features.shape[1] == self.body.num_features:
            return features.amax((2, 3))
        return features.flatten(1, -2).amax(1)


class _Unfilled(torch.overrides.TorchFunctionMode):
    """Skips the random values of new layers, which cost seconds and double the memory."""

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function.__name__ in ("normal_", "uniform_", "kaiming_uniform_", "erfinv_"):
            return args[0] if args else kwargs["tensor"]
        return function(*args, **(kwargs or {}))


@contextmanager
def _loading(name: str) -> Iterator[None]:
    torch.set_num_threads(1)  # our own threads take photos, so any number gives the same vectors
    if GPU:  # by default, convolutions there keep 10 bits and may differ from run to run
        borrow(torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False))
    try:
        with computing():
            yield
    except (
        *(SafetensorError, RuntimeError, OSError, AssertionError),
        *(ValueError, TypeError, LookupError, AttributeError),
    ):
        raise LandweaveError(
            f"“{name}” is damaged, or is not an OpenCLIP or timm model that Landweave can build: "
            "fetch it again, or choose another."
        ) from None


def _known(architecture: str) -> str:
    """timm takes some names as orders to fetch things."""
    import timm

    if ":" in architecture or not timm.is_model(architecture):
        raise ValueError(architecture)
    return architecture


def _open_clip(backbone: Backbone) -> Any:
    """Load a vision-language model.

    Weights stay mapped from their file, so a tower that is not used takes no memory.
    """
    import open_clip

    layout = backbone.configuration()["model_cfg"]
    if layout["text_cfg"].get("hf_model_name"):  # it would fetch and build another model
        raise ValueError(layout)
    if tower := layout["vision_cfg"].get("timm_model_name"):
        layout["vision_cfg"] |= {"timm_model_name": _known(tower), "timm_model_pretrained": False}
    kind = open_clip.CustomTextCLIP if layout.pop("custom_text", False) else open_clip.CLIP
    with _Unfilled():
        model = kind(**layout)
    model.load_state_dict(load_file(backbone.files[1]), assign=True)
    return model.float().eval()


def _weights(backbone: Backbone, visual: bool) -> towers.Weights:
    """Read the image tower's weights onto the device, or the text tower's onto the processor."""
    return {
        name: value.to(DEVICE if visual else "cpu", torch.float32)
        for name, value in load_file(backbone.files[1]).items()
        if name.startswith("visual.") == visual
    }


def photo_encoder(backbone: Backbone) -> Encoder:
    """Load the published network, without a head."""
    with _loading(backbone.name):
        if not backbone.reads_text:
            return _timm_encoder(backbone, lambda body: body)[0]
        configuration = backbone.configuration()
        layout = configuration["model_cfg"]
        colours = configuration["preprocess_cfg"]["mean"], configuration["preprocess_cfg"]["std"]
        if towers.is_clip(layout):
            tower = towers.clip_image(_weights(backbone, True), first_supported(int8))
            return Encoder(tower, 224, *colours)
        if towers.is_siglip(layout):
            precision = first_supported(bfloat16, int8) if backbone.shortcuts else float32
            tower = towers.siglip_image(_weights(backbone, True), precision)
            return Encoder(tower, 224, *colours, batch=8 if GPU else 1)
        visual = _open_clip(backbone).visual
        return Encoder(visual.to(DEVICE), int(np.max(visual.image_size)), *colours)


def sentence_encoder(backbone: Backbone) -> Callable[[str], Floats]:
    """Load the text tower.

    Each vector has the model's scale as its length, so its product with a photo's is a score.
    """
    from tokenizers import Tokenizer

    with _loading(backbone.name):
        layout, weights = backbone.configuration()["model_cfg"], _weights(backbone, False)
        scale, length = weights["logit_scale"].exp(), layout["text_cfg"].get("context_length", 77)
        if towers.is_clip(layout):
            tower = towers.clip_text(weights, first_supported(bfloat16))
        elif towers.is_siglip(layout):
            tower = towers.siglip_text(weights, first_supported(bfloat16), layout)
        else:
            tower = _open_clip(backbone).encode_text
        cleaning = layout["text_cfg"].get("tokenizer_kwargs", {}).get("clean", "lower")
        words, settings = ((backbone.folder / name).read_text("utf-8") for name in TOKENIZER)
        tokenizer = Tokenizer.from_str(words)
        tokenizer.enable_truncation(length)
        tokenizer.no_padding()
        if not towers.is_clip(layout):
            filler = json.loads(settings)["pad_token"]
            filler = filler if isinstance(filler, str) else filler["content"]
            tokenizer.enable_padding(pad_id=tokenizer.token_to_id(filler), length=length)

    def encode(sentence: str) -> Floats:
        ids = tokenizer.encode(_cleaned(sentence, cleaning)).ids
        with computing(), torch.inference_mode():
            vector = tower(torch.tensor([ids]))[0]
            return (vector * scale / vector.norm()).numpy()

    return encode


def _cleaned(sentence: str, cleaning: str) -> str:
    """Write a sentence as the model's captions were, by the name that OpenCLIP has for that."""
    if cleaning == "canonicalize":
        sentence = sentence.translate(_NO_PUNCTUATION)
    return " ".join((sentence if cleaning == "whitespace" else sentence.lower()).split())


def tunable_encoder(backbone: Backbone) -> tuple[Encoder, str]:
    """Load a network to fine-tune, and give the name of its architecture."""
    with _loading(backbone.name):
        return _timm_encoder(backbone, _Strongest)


def _timm_encoder(backbone: Backbone, wrap: Callable[[Any], Any]) -> tuple[Encoder, str]:
    import timm

    configuration = backbone.configuration()
    architecture = _known(configuration["architecture"])
    trained = configuration["pretrained_cfg"]
    body = timm.create_model(
        architecture,
        pretrained=True,
        pretrained_cfg={
            **{key: trained[key] for key in ("input_size", "classifier", "first_conv")},
            "fixed_input_size": trained.get("fixed_input_size", False),
            "file": str(backbone.files[1]),
        },
        num_classes=0,
    )
    side = max(trained["input_size"][1:])
    network = wrap(body).eval().to(DEVICE)
    return Encoder(network, side, trained["mean"], trained["std"]), architecture


def tuned_encoder(tuned: Tuned, name: str) -> Encoder:
    """Rebuild a fine-tuned network from a model file, which holds every weight."""
    import timm

    with _loading(name):
        with _Unfilled():
            network = _Strongest(timm.create_model(_known(tuned.architecture), num_classes=0))
        weights = {key: torch.from_numpy(array) for key, array in tuned.weights.items()}
        network.load_state_dict(weights, assign=True)
        return Encoder(network.eval().to(DEVICE), tuned.side, tuned.mean, tuned.deviation)


def arrays_of(network: Any) -> Mapping[str, Array]:
    return {key: value.cpu().numpy().copy() for key, value in network.state_dict().items()}
