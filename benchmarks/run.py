"""Run all benchmarks, or those named: `make bench ONLY="trees table"`. Linux only."""

import sys
import tempfile
import warnings
from pathlib import Path

from accuracy import accuracy
from assessing import assess
from change import clearings
from downloading import downloading
from estimates import estimates
from fusing import bavaria, fusion, rivers
from learning import learners
from mapping import default_recipe, trees
from objects import profiles, seams, segmentation
from parcels import cities, palmas
from photos import cameras, crowd, finetuning, photos
from scaling import scaling
from scenes import ENV
from shapes import shapes
from small_jobs import small_jobs
from starts import clusters, large_clusters, suggestions, wrong_maps
from table import table
from thermal import ladders
from watershed import growth, instant, layouts, watershed

BENCHMARKS = {
    f.__name__: f
    for f in (
        trees,
        default_recipe,
        table,
        small_jobs,
        estimates,
        watershed,
        layouts,
        growth,
        shapes,
        scaling,
        instant,
        assess,
        learners,
        accuracy,
        fusion,
        bavaria,
        rivers,
        cities,
        palmas,
        ladders,
        photos,
        cameras,
        crowd,
        finetuning,
        segmentation,
        seams,
        profiles,
        suggestions,
        clusters,
        large_clusters,
        wrong_maps,
        downloading,
        clearings,
    )
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)
    for name in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory(dir=ENV) as folder:
            BENCHMARKS[name](Path(folder))
