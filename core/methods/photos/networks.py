"""Networks that turn photos and sentences into vectors. Importing this takes seconds."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from ...arrays import Array, Bytes, Floats
from ...errors import LandweaveError
from .classifier import Tuned
from .hub import TOKENIZER, Backbone
from .quantising import can_quantise, quantise

GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if GPU else "cpu")


@dataclass(frozen=True)
class Encoder:
    """Square photos in, a vector for each out."""

    network: Any
    side: int
    mean: Sequence[float]
    deviation: Sequence[float]

    def features(self, pixels: Bytes) -> Any:
        values = torch.from_numpy(pixels).to(DEVICE) / 255
        values = (values - values.new_tensor(self.mean)) / values.new_tensor(self.deviation)
        return self.network(values.permute(0, 3, 1, 2))

    def __call__(self, pixels: Bytes) -> Floats:
        with torch.inference_mode():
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
    try:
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
    if ":" in architecture or not timm.is_model(architecture):
        raise ValueError(architecture)
    return architecture


def _open_clip(backbone: Backbone) -> tuple[Any, dict[str, Any]]:
    """Load a vision-language model.

    Weights stay mapped from their file, so a tower that is not used takes no memory.
    """
    import open_clip

    configuration = json.loads(backbone.files[0].read_bytes())
    layout = configuration["model_cfg"]
    if layout["text_cfg"].get("hf_model_name"):  # it would fetch and build another model
        raise ValueError(layout)
    if tower := layout["vision_cfg"].get("timm_model_name"):
        layout["vision_cfg"] |= {"timm_model_name": _known(tower), "timm_model_pretrained": False}
    kind = open_clip.CustomTextCLIP if layout.pop("custom_text", False) else open_clip.CLIP
    with _Unfilled():
        model = kind(**layout)
    model.load_state_dict(load_file(backbone.files[1]), assign=True)
    return model.float().eval(), configuration


def photo_encoder(backbone: Backbone) -> Encoder:
    """Load the published network, without a head."""
    with _loading(backbone.name):
        if not backbone.reads_text:
            return _timm_encoder(backbone, lambda body: body)[0]
        model, configuration = _open_clip(backbone)
        colours = configuration["preprocess_cfg"]
        side = np.max(model.visual.image_size)
        if not GPU and can_quantise(configuration["model_cfg"]):
            quantise(model.visual)
        return Encoder(model.visual.to(DEVICE), int(side), colours["mean"], colours["std"])


def sentence_vectors(backbone: Backbone, sentences: Sequence[str]) -> Floats:
    """Embed sentences.

    Each has the model's scale as its length, so its product with a photo's is a score.
    """
    from open_clip.tokenizer import get_clean_fn
    from tokenizers import Tokenizer

    with _loading(backbone.name), torch.inference_mode():
        model, configuration = _open_clip(backbone)
        options = configuration["model_cfg"]["text_cfg"].get("tokenizer_kwargs", {})
        clean = get_clean_fn(options.get("clean", "lower"))
        words, settings = ((backbone.folder / name).read_text("utf-8") for name in TOKENIZER)
        tokenizer = Tokenizer.from_str(words)
        filler = json.loads(settings)["pad_token"]
        filler = filler if isinstance(filler, str) else filler["content"]
        tokenizer.enable_truncation(model.context_length)
        tokenizer.enable_padding(pad_id=tokenizer.token_to_id(filler), length=model.context_length)
        tokens = [torch.tensor([tokenizer.encode(clean(text)).ids]) for text in sentences]
        vectors = torch.cat([model.encode_text(sentence, normalize=True) for sentence in tokens])
        return (vectors * model.logit_scale.exp()).numpy()


def tunable_encoder(backbone: Backbone) -> tuple[Encoder, str]:
    """Load a network to fine-tune, and give the name of its architecture."""
    with _loading(backbone.name):
        return _timm_encoder(backbone, _Strongest)


def _timm_encoder(backbone: Backbone, wrap: Callable[[Any], Any]) -> tuple[Encoder, str]:
    configuration = json.loads(backbone.files[0].read_bytes())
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
    with _loading(name):
        with _Unfilled():
            network = _Strongest(timm.create_model(_known(tuned.architecture), num_classes=0))
        weights = {key: torch.from_numpy(array) for key, array in tuned.weights.items()}
        network.load_state_dict(weights, assign=True)
        return Encoder(network.eval().to(DEVICE), tuned.side, tuned.mean, tuned.deviation)


def arrays_of(network: Any) -> Mapping[str, Array]:
    return {key: value.cpu().numpy().copy() for key, value in network.state_dict().items()}
