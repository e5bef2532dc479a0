"""Our towers against OpenCLIP's, in each precision, and what a failing network says."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from making import ROOT
from photographs import points, store  # noqa: F401
from PIL import Image

import landweave
from landweave.core.methods.photos import hub, networks, precision
from landweave.core.methods.photos.descriptions import Descriptions
from landweave.core.methods.photos.matching import Matcher

STORED = ROOT / "tests/stored/photos"
SENTENCE = "A snow-covered  Lake, at dusk."


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.mark.parametrize("name", ["CLIP", "SigLIP"])
def test_our_vectors_match_those_of_open_clip_in_each_precision_and_batch(name, data, monkeypatch):
    import open_clip
    from tokenizers import Tokenizer

    backbone = hub.find_backbone(name, landweave.Feedback())
    peer = networks._open_clip(backbone)
    files = sorted(data.glob("lucas/photos/*"))[::16]
    images = np.array([Image.open(file).resize((224, 224)) for file in files])
    if name == "CLIP":
        ids = open_clip.tokenize([SENTENCE])
    else:
        tokenizer = Tokenizer.from_file(str(backbone.folder / "tokenizer.json"))
        tokenizer.enable_padding(pad_id=1, length=64)
        ids = torch.tensor([tokenizer.encode(open_clip.tokenizer.canonicalize_text(SENTENCE)).ids])
    with torch.inference_mode():
        words = (peer.encode_text(ids, normalize=True) * peer.logit_scale.exp())[0].numpy()
    views = unit(replace(networks.photo_encoder(backbone), network=peer.visual)(images))
    assert networks.sentence_encoder(backbone)(SENTENCE) == pytest.approx(words, abs=0.3)

    supported = precision.first_supported
    for wanted, least in ((precision.bfloat16, 0.9995), (precision.int8, 0.97), (None, 0.999999)):
        chosen = supported(wanted) if wanted else supported()
        monkeypatch.setattr(networks, "first_supported", lambda *_, chosen=chosen: chosen)
        encoder = networks.photo_encoder(backbone)
        ours = unit(encoder(images))
        assert (ours * views).sum(axis=1).min() > least
        assert ours[0] @ unit(encoder(images[:1]))[0] > 0.995
    assert networks.sentence_encoder(backbone)(SENTENCE) == pytest.approx(words, abs=1e-3)


def test_another_layout_runs_through_open_clip(monkeypatch):
    backbone = hub.find_backbone("CLIP", landweave.Feedback())
    images = np.array([Image.open(STORED / "drawings/lake.jpg").resize((224, 224))])

    def vectors():
        view = networks.photo_encoder(backbone)(images)[0]
        return unit(np.array([view, networks.sentence_encoder(backbone)(SENTENCE)]))

    ours = vectors()
    monkeypatch.setattr(networks.towers, "is_clip", lambda _: False)
    assert (ours * vectors()).sum(axis=1).min() > 0.97


def labelled_by(file):
    """Label new copies of the drawings, so that no other test's vectors are found in the cache."""
    model, copies = STORED / f"{file}.lwmodel", shutil.copytree(STORED / "drawings", "drawings")
    landweave.labelphotos(PHOTOS=copies, MODEL=model, SET_ASIDE=False, OUTPUT="o.gpkg")
    rows = list(points().values())
    assert [row["class_name"] for row in rows] == ["forest", "lake", "town"]
    return [row["unlike"] for row in rows]


def test_a_stored_probe_without_shortcuts_runs_in_float32():
    assert labelled_by("format2-siglip") == pytest.approx([4.44, 7.388, 3.334], rel=0.001)


def test_a_stored_probe_with_shortcuts_keeps_its_labels_in_those_of_this_processor():
    assert min(labelled_by("format2-siglip-shortcuts")) > 1


def test_a_stored_probe_with_shortcuts_asks_for_them_and_keeps_its_figures(monkeypatch):
    """They were taken in bfloat16. Of the precisions near it, only float32 runs everywhere."""
    asked = []

    def first_supported(*wanted):
        asked.extend(wanted)
        return precision.float32

    monkeypatch.setattr(networks, "first_supported", first_supported)
    unlike = labelled_by("format2-siglip-shortcuts")
    assert asked == [precision.bfloat16, precision.int8]
    assert unlike == pytest.approx([4.476, 7.453, 3.367], rel=0.02)


def test_descriptions_that_all_fit_outweigh_one_that_fits_a_little_better():
    described = Descriptions({"One": ["a", "b", "c"], "Other": ["d", "e", "f"]}, ["g"])
    matcher = Matcher(described, dict(zip("abcdef", np.eye(6), strict=True)))
    fits = np.array([[10, 10, 10, 11.5, 0, 0], [10, 10, 10, 14, 0, 0]])
    assert matcher.probabilities(fits, 0).argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 MiB"), "card ran out"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"), "card ran out"),
        (RuntimeError("CUDA error: no kernel image is available\nMore"), r"failed \(CUDA.*ble\): "),
        (RuntimeError("size mismatch"), "is damaged"),
    ],
)
def test_a_failing_card_is_not_called_a_damaged_model(error, words):
    """The errors are raised by hand, in PyTorch's words. No card takes part."""
    with pytest.raises(landweave.LandweaveError, match=words), networks._loading("m"):
        raise error


def test_a_lack_of_memory_is_not_called_a_damaged_model():
    with pytest.raises(MemoryError), networks._loading("m"):
        torch.empty(2**58, dtype=torch.uint8)
