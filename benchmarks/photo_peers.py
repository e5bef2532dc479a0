"""The scripts that a user would write with OpenCLIP and scikit-learn for the photo algorithms.

They run the same model on the same photos and descriptions, and write no report.
Usage: photo_peers.py label|train|verify MODEL_FOLDER PHOTOS OUTPUT [TABLE MAP]
"""

import json
import sys
from pathlib import Path

import numpy as np
import open_clip
import torch
from PIL import Image, ImageOps

DESCRIPTIONS = Path(__file__).resolve().parents[1] / "core/methods/photos/descriptions.json"
IGBP = {0: "Water", 13: "Artificial", 15: "Snow and ice", 16: "Bare"}
VEGETATED = ("Cropland", "Forest", "Shrubland", "Grassland", "Wetland")


class Model:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        self.network, _, self.prepare = open_clip.create_model_and_transforms(f"local-dir:{folder}")
        self.network.eval()

    @torch.inference_mode()
    def embed(self, files: list[Path]) -> np.ndarray:
        vectors = []
        for start in range(0, len(files), 16):
            images = (ImageOps.exif_transpose(Image.open(f)) for f in files[start : start + 16])
            batch = torch.stack([self.prepare(image) for image in images])
            vectors.append(self.network.encode_image(batch, normalize=True))
        return torch.cat(vectors).numpy()

    @torch.inference_mode()
    def classify(self, files: list[Path]) -> list[str]:
        from tokenizers import Tokenizer

        described = json.loads(DESCRIPTIONS.read_bytes())
        pairs = [(name, text) for name, texts in described.items() for text in texts]
        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.enable_padding(pad_id=1, length=self.network.context_length)
        tokens = [tokenizer.encode(f"a photo of {text}").ids for _, text in pairs]
        sentences = self.network.encode_text(torch.tensor(tokens), normalize=True).numpy()
        names = [pairs[best][0] for best in (self.embed(files) @ sentences.T).argmax(axis=1)]
        return ["Vegetated" if name in VEGETATED else name for name in names]


def label(model: Model, files: list[Path], output: str) -> None:
    rows = zip(files, model.classify(files), strict=True)
    Path(output).write_text("".join(f"{file},{name}\n" for file, name in rows), encoding="utf-8")


def train(model: Model, files: list[Path], output: str) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score

    vectors, labels = model.embed(files), [file.parent.name for file in files]
    probe = LogisticRegression(C=100, max_iter=1000)
    print(cross_val_score(probe, vectors, labels).mean())
    with Path(output).open("wb") as file:
        np.save(file, probe.fit(vectors, labels).coef_)


def verify(model: Model, files: list[Path], output: str, table: str, mapped: str) -> None:
    import pandas as pd
    import rasterio

    photos = pd.read_csv(table)
    by_name = {file.name: file for file in files}
    photos["seen"] = model.classify([by_name[Path(name).name] for name in photos.file])
    with rasterio.open(mapped) as raster:
        codes = raster.sample(zip(photos.longitude, photos.latitude, strict=True))
        photos["mapped"] = [IGBP.get(code[0], "Vegetated") for code in codes]
    print(pd.crosstab(photos.mapped, photos.seen))
    photos.to_csv(output)


if __name__ == "__main__":
    task, model_folder, folder, *rest = sys.argv[1:]
    run = {"label": label, "train": train, "verify": verify}[task]
    run(Model(model_folder), sorted(Path(folder).rglob("*.jpg")), *rest)
