"""The scripts that a user would write for a job: `chains.py NAME FILE...`.

Each imports only what it needs, holds whole rasters in memory, and gives its libraries two cores.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

_CORES = 2
_ROWS = 16_384  # pixels that are predicted at once
_CODES = 8


def composite(folder: str, output: str) -> None:
    scenes, clouds = (
        [rasterio.open(path) for path in sorted(Path(folder).glob(f"{name}*.tif"))]
        for name in ("scene", "cloud")
    )
    with _created(output, scenes[0].name, scenes[0].count, "float32") as out:
        for _, window in out.block_windows(1):
            views = np.array([scene.read(window=window) for scene in scenes], np.float32)
            hidden = np.array([cloud.read(window=window) for cloud in clouds]) > 0
            out.write(np.nanmedian(np.where(hidden, np.nan, views), axis=0), window=window)


def wavelets(image: str, output: str) -> None:
    import pywt
    from scipy.ndimage import uniform_filter

    (parts,) = pywt.swtn(_read(image, "float32"), "haar", 1)
    with _created(output, image, len(parts), "float32") as out:
        for band, part in enumerate(parts.values(), 1):
            out.write(uniform_filter((part**2).mean(axis=0), 7), band)


def cluster(image: str, output: str) -> None:
    """Run k-means on 3 by 3 means of the bands and NDVI."""
    from scipy.ndimage import uniform_filter
    from sklearn.cluster import KMeans
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    bands = _read(image, "float32")
    ndvi = (bands[3] - bands[2]) / (bands[3] + bands[2])
    pixels = uniform_filter(np.r_[bands, [ndvi]], (1, 3, 3)).reshape(len(bands) + 1, -1).T
    model = make_pipeline(StandardScaler(), KMeans(20, n_init=3, random_state=0))
    model.fit(pixels[np.random.default_rng(0).integers(len(pixels), size=30_000)])
    labels = [model.predict(part) for part in np.array_split(pixels, len(pixels) // 2**18 + 1)]
    _write_map(output, image, np.concatenate(labels) + 1)


def sample(classes: str, output: str) -> None:
    """Count the classes, and draw 100 pixels in each."""
    codes, random = _read(classes)[0], np.random.default_rng(0)
    sizes = np.bincount(codes.ravel())
    drawn = np.concatenate(
        [random.choice(np.flatnonzero(codes == code), 100) for code in np.flatnonzero(sizes)]
    )
    _write_pixels(output, classes, drawn, codes.flat[drawn])


def samplesfrommap(classes: str, image: str, output: str) -> None:
    """Draw pixels away from edges, and keep those that a forest without their block confirms."""
    from scipy.ndimage import maximum_filter, minimum_filter
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import GroupKFold, cross_val_predict

    codes, random = _read(classes)[0], np.random.default_rng(0)
    inner = codes * (minimum_filter(codes, 3) == maximum_filter(codes, 3))
    drawn = np.concatenate(
        [random.choice(np.flatnonzero(inner == code), 750) for code in range(1, _CODES)]
    )
    (rows, cols), labels = np.divmod(drawn, len(codes)), codes.flat[drawn]
    blocks = rows * 8 // len(codes) * 8 + cols * 8 // len(codes)
    forest = RandomForestClassifier(50, min_samples_leaf=10, n_jobs=_CORES)
    features = _around(_read(image), rows, cols)
    kept = labels == cross_val_predict(forest, features, labels, groups=blocks, cv=GroupKFold())
    _write_pixels(output, classes, drawn[kept], labels[kept])


def suggest(image: str, samples: str, output: str) -> None:
    """Train a forest, and find the 20 of 20,000 pixels whose likeliest classes are closest."""
    from sklearn.ensemble import RandomForestClassifier

    bands, (x, y, labels) = _read(image), _points(samples)
    forest = RandomForestClassifier(n_jobs=_CORES)
    forest.fit(_around(bands, *_rowcol(image, x, y)), labels)
    pool = np.random.default_rng(0).integers(bands[0].size, size=20_000)
    shares = np.sort(forest.predict_proba(_around(bands, *np.divmod(pool, bands.shape[2]))))
    unsure = pool[np.argsort(shares[:, -1] - shares[:, -2])[:20]]
    _write_pixels(output, image, unsure, np.arange(20))


def fit_fusion(model: str, samples: str, *maps: str) -> None:
    """Train a neural network on the maps' classes at the samples."""
    from sklearn.neural_network import MLPClassifier

    x, y, labels = _points(samples)
    codes = np.array([_read(path)[0][*_rowcol(path, x, y)] for path in maps]).T
    network = MLPClassifier((64, 32), max_iter=60, random_state=0).fit(_one_hot(codes), labels)
    Path(model).write_bytes(pickle.dumps(network))


def fuse(model: str, output: str, *maps: str) -> None:
    network = pickle.loads(Path(model).read_bytes())  # noqa: S301
    codes = np.array([_read(path).ravel() for path in maps]).T
    parts = np.array_split(codes, len(codes) // _ROWS + 1)
    _write_map(output, maps[0], np.concatenate([network.predict(_one_hot(p)) for p in parts]))


def fit_parcels(model: str, samples: str, parcels: str, *images: str) -> None:
    """Train a forest on 20 points in each labelled parcel, and score it in five folds."""
    import pyogrio
    import shapely
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import GroupKFold, cross_val_score

    shapes, (x, y, labels) = shapely.from_wkb(pyogrio.raw.read(parcels)[2]), _points(samples)
    point, parcel = shapely.STRtree(shapes).query(shapely.points(x, y), "within")
    parcel, first = np.unique(parcel, return_index=True)
    features, owners = _in_parcels(shapes[parcel], images)
    labels = labels[point[first]][owners]
    forest = RandomForestClassifier(200, min_samples_leaf=5, class_weight="balanced", n_jobs=_CORES)
    cross_val_score(forest, features, labels, groups=owners, cv=GroupKFold())
    Path(model).write_bytes(pickle.dumps(forest.fit(features, labels)))


def classify_parcels(model: str, output: str, parcels: str, *images: str) -> None:
    """Let 20 points in each parcel vote."""
    import pyogrio
    import shapely

    forest = pickle.loads(Path(model).read_bytes())  # noqa: S301
    meta, _, wkb, _ = pyogrio.raw.read(parcels)
    features, owners = _in_parcels(shapely.from_wkb(wkb), images)
    votes = [np.bincount(owners, shares, len(wkb)) for shares in forest.predict_proba(features).T]
    classes = forest.classes_[np.argmax(votes, axis=0)]
    pyogrio.raw.write(output, wkb, [classes], ["class"], geometry_type="Polygon", crs=meta["crs"])


def _in_parcels(shapes: np.ndarray, images: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Describe 20 random points in each parcel by the images and its shape. Give their parcels."""
    import shapely

    low, high = np.hsplit(shapely.bounds(shapes)[:, None].swapaxes(1, 2), 2)
    x, y = np.random.default_rng(0).uniform(low, high, (len(shapes), 2, 60)).swapaxes(0, 1)
    inside = shapely.contains_xy(shapes[:, None], x, y)
    chosen = inside & (inside.cumsum(axis=1) <= 20)
    owners, (rows, cols) = chosen.nonzero()[0], _rowcol(images[0], x[chosen], y[chosen])
    textures = [_read(path)[:, rows, cols].T for path in images[1:]]
    form = np.c_[shapely.area(shapes), shapely.length(shapes)][owners]
    return np.hstack([_around(_read(images[0]), rows, cols), *textures, form]), owners


def _around(bands: np.ndarray, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """Give the bands at some pixels, and their 3 by 3 means, with a row for each pixel."""
    steps, last = np.mgrid[-1:2, -1:2].reshape(2, 9, 1), bands.shape[1] - 1
    near = bands[:, (rows + steps[0]).clip(0, last), (cols + steps[1]).clip(0, last)]
    return np.r_[near[:, 4], near.mean(axis=1)].T


def _one_hot(codes: np.ndarray) -> np.ndarray:
    return np.eye(_CODES, dtype=np.float32).take(codes, axis=0).reshape(len(codes), -1)


def _read(path: str, dtype: str | None = None) -> np.ndarray:
    with rasterio.open(path, num_threads=_CORES) as raster:
        return raster.read(out_dtype=dtype)


def _rowcol(path: str, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    with rasterio.open(path) as raster:
        return np.array(~raster.transform @ (x, y), int)[::-1].clip(0, raster.height - 1)


def _points(path: str) -> tuple[np.ndarray, ...]:
    import pyogrio
    import shapely

    _, _, wkb, (labels,) = pyogrio.raw.read(path)
    return *shapely.get_coordinates(shapely.from_wkb(wkb)).T, labels


def _created(path: str, like: str, count: int, dtype: str) -> Any:
    packing = {"compress": "zstd", "zstd_level": 1, "interleave": "band", "num_threads": _CORES}
    with rasterio.open(like) as raster:
        profile = raster.profile | packing | {"count": count, "dtype": dtype}
    return rasterio.open(path, "w", **profile)


def _write_map(path: str, like: str, labels: np.ndarray) -> None:
    with _created(path, like, 1, "uint8") as out:
        out.write(labels.astype(np.uint8).reshape(out.shape), 1)


def _write_pixels(path: str, like: str, pixels: np.ndarray, values: np.ndarray) -> None:
    import pyogrio
    import shapely

    with rasterio.open(like) as raster:
        points = shapely.to_wkb(shapely.points(*raster.xy(*np.divmod(pixels, raster.width))))
        layer = {"geometry_type": "Point", "crs": raster.crs.to_wkt()}
    pyogrio.raw.write(path, points, [values.astype(np.int32)], ["class"], **layer)


class _WithoutPandas:
    """Spares the libraries an import that they make only where they can. Our engine has none."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


if __name__ == "__main__":
    sys.meta_path.insert(0, _WithoutPandas())
    globals()[sys.argv[1]](*sys.argv[2:])
