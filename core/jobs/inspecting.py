"""Say how images are read."""

from ..errors import LandweaveError
from ..scenes.describing import HEADER, describe, in_words, left_out_rows, log_left_out, log_rows
from ..scenes.finding import is_collection
from ..tables.writing import write_tables
from .job import Job
from .parameters import InspectParameters
from .shared.scenes import choose_scenes, reading_of, stacked_scenes


def inspect(job: Job[InspectParameters]) -> dict[str, object]:
    collections = [layer for layer in job.params.IMAGES if is_collection(layer)]
    named = [layer for layer in job.params.IMAGES if layer not in collections]
    of_collections, of_named = reading_of(job).split(bool(collections), bool(named))
    scenes, left_out = choose_scenes(job, collections, of_collections)
    rows = [describe(scene, "composited") for scene in scenes]
    if named:
        rows += stacked_scenes(job, named, of_named)[1]
    if not rows and not left_out:
        raise LandweaveError(f"“{collections[0].name}” holds no raster: choose another folder.")
    log_rows(rows, job.feedback, None)
    log_left_out(left_out, job.feedback)
    if job.wants("OUTPUT"):
        write_tables(job.draft("OUTPUT"), {"Images": [HEADER, *rows, *left_out_rows(left_out)]})
    lines = [*map(in_words, rows), *(f"“{name}” is left out: {why}." for name, why in left_out)]
    return {"SCENE_COUNT": len(rows), "DESCRIPTION": "\n".join(lines)}
