"""Regional mapping, and its two halves: `train` and `classify`."""

from dataclasses import replace

from ..catalogue import Layer
from ..catalogue.mapping import INDICES, NEIGHBOURHOOD, RANDOM_SPLIT, TERRAIN, TEXTURE
from ..errors import LandweaveError
from ..features.bands import describe_bands
from ..features.families import derive
from ..features.matching import match_bands
from ..features.stack import ELEVATION, Stack, places
from ..features.survey import Survey
from ..feedback import Feedback
from ..job import Job
from ..learn.learners import Learner
from ..learn.model import Model
from ..learn.modelfile import load_model, save_model
from ..learn.training import Plan, Trained, require_two_classes, train_model
from ..raster.grid import Grid
from ..raster.region import Region, choose_grid, require_overlap
from ..raster.source import Raster
from .common import job_grid, job_region, log_dropped
from .labelling import write_map
from .opening import counted, open_source
from .publishing import publish
from .scoring import Labelled, read_labelled, score_model, validation_samples

# The feature sets between which validation chooses, from plain to rich.
_LADDER = (
    (INDICES, TERRAIN),
    (INDICES, TERRAIN, NEIGHBOURHOOD),
    (INDICES, TERRAIN, NEIGHBOURHOOD, TEXTURE),
)
_MOST_LONE_CLASSES = 12
_RADII = [0, 2, 4]


def mapregion(job: Job) -> dict[str, float | None]:
    if TERRAIN in (job["FEATURES"] or ()) and not job["DEM"]:
        raise LandweaveError("Terrain features need an elevation model: give DEM, or untick them.")
    stack = _stack(job)
    region, (training, validation) = job_region(job, stack.grid), _samples(job, stack.grid)
    if validation:
        validation = validation.within(region)
    share = min(max(2e6 / (2e6 + region.box.size), 0.15), 0.85)
    ladder = (job["FEATURES"],) if job["FEATURES"] else _LADDER
    trained = _train(job, stack, training, ladder, job.feedback.stage(0, share))
    _predict(job, trained.model, stack, region, job.feedback.stage(share, 0.97))
    written = open_source(job, Layer.at(str(job.draft("OUTPUT"))))
    delivered = counted(job, written, job.feedback.stage(0.97, 1))
    assessment = score_model(job, trained, stack, training, validation, delivered)
    return publish(job, assessment, delivered)


def train(job: Job) -> dict[str, float | None]:
    stack = _stack(job)
    training, validation = _samples(job, stack.grid)
    trained = _train(job, stack, training, ((),), job.feedback.stage(0, 0.95))
    return publish(job, score_model(job, trained, stack, training, validation, None))


def classify(job: Job) -> None:
    model = load_model(job["MODEL"])
    images = [job.open(layer) for layer in job["IMAGES"]]
    needed = [band for band in model.bands if band != ELEVATION]
    found = match_bands(needed, describe_bands(images, job["BANDS"]), job.feedback)
    held = [(band, *places(images)[position]) for band, position in zip(needed, found, strict=True)]
    grid = _model_grid(job, model, list(dict.fromkeys(raster for _, raster, _ in held)))
    if ELEVATION in model.bands:
        if not job["DEM"]:
            raise LandweaveError(
                f"The model “{job['MODEL'].name}” was trained with an elevation model: give DEM."
            )
        held.append((ELEVATION, _dem(job, grid), 1))
    elif job["DEM"]:
        job.feedback.warn("The model was trained without an elevation model, so DEM is not used.")
    if job["SMOOTHING"] is not None:
        model = replace(model, radius=job["SMOOTHING"])
    _predict(job, model, Stack(grid, held), job_region(job, grid), job.feedback)


def _stack(job: Job) -> Stack:
    images = [job.open(layer) for layer in job["IMAGES"]]
    grid, bands = job_grid(job, images), describe_bands(images, job["BANDS"])
    job.feedback.info(f"Bands: {', '.join(band.label for band in bands)}.")
    if job.algorithm.id == "mapregion" and not any(band.role for band in bands):
        job.feedback.info("No band has a known role. Name them in BANDS to get NDVI and the like.")
    terrain = job["DEM"] and TERRAIN in (job["FEATURES"] or [TERRAIN])
    return Stack.of(grid, bands, images, _dem(job, grid) if terrain else None)


def _dem(job: Job, grid: Grid) -> Raster:
    dem = job.open(job["DEM"])
    require_overlap(dem.name, dem.grid, grid, "the images")
    return dem


def _samples(job: Job, grid: Grid) -> tuple[Labelled, Labelled | None]:
    training = read_labelled(job, job["SAMPLES"], grid, "the images")
    if len(training.vectors.ids) == len(training.samples.legend) > _MOST_LONE_CLASSES:
        raise LandweaveError(
            f"The field “{job['CLASS_FIELD']}” is different for every feature of "
            f"“{training.vectors.name}”, like an id: choose the field that holds the class."
        )
    samples = training.samples.distinct()
    require_two_classes(samples, training.vectors.name)
    training = replace(training, samples=samples)
    return training, validation_samples(job, training, grid) if job["VALIDATION"] else None


def _train(
    job: Job,
    stack: Stack,
    training: Labelled,
    ladder: tuple[tuple[str, ...], ...],
    feedback: Feedback,
) -> Trained:
    learner = Learner.parse(job["LEARNER"], job["LEARNER_OPTIONS"], job["SEED"])
    survey = Survey.take(stack, job.threads, feedback.stage(0, 0.05))
    candidates = [derive(stack, survey, families) for families in ladder]
    radii = _RADII if job["SMOOTHING"] is None else [job["SMOOTHING"]]
    plan = Plan(learner, candidates, radii, job["SPLIT"] == RANDOM_SPLIT)
    name = training.vectors.name
    trained = train_model(
        stack, survey, training.samples, name, plan, job.threads, feedback.stage(0.05, 1)
    )
    model = trained.model
    families = ["Bands", *ladder[candidates.index(model.features)]]
    used = [f for f in dict.fromkeys(families) if f != TERRAIN or ELEVATION in stack.bands]
    model.about["features"] = ", ".join(used).lower()
    log_dropped(job, name, trained.samples.dropped)
    feedback.info(
        f"The model has {len(model.features.names)} features ({model.about['features']}) and a "
        f"smoothing radius of {model.radius}."
    )
    if job["MODEL"]:
        save_model(model, job.draft("MODEL"))
    return trained


def _model_grid(job: Job, model: Model, images: list[Raster]) -> Grid:
    """Windows are counted in pixels, so they keep their meaning only at the trained size."""
    grid = job_grid(job, images)
    ratio = model.metres / grid.metres
    if not model.features.halo or 0.75 < ratio < 1.33:
        return grid
    sizes = f"The model was trained on pixels of {model.metres:.3g} m, not {grid.metres:.3g} m"
    if job["RESOLUTION"] or job["SNAP_TO"]:
        job.feedback.warn(f"{sizes}, so its texture and neighbourhoods will not fit well.")
        return grid
    job.feedback.info(f"{sizes}, so the images are resampled to its size.")
    return choose_grid(images, job["CRS"], ratio * abs(grid.transform.determinant) ** 0.5)


def _predict(job: Job, model: Model, stack: Stack, region: Region, feedback: Feedback) -> None:
    feedback.info(f"Mapping {region.box.width:,} by {region.box.height:,} pixels.")
    write_map(
        job,
        region,
        model.legend,
        lambda box: model.support(stack, box),
        model.bytes_per_pixel,
        feedback,
        model.calibration,
    )
