"""Map an image's clusters, without samples."""

from ..arrays import Array
from ..raster.grid import Window
from ..raster.writer import Bands
from ..starts.clusters import Clusters
from .job import Job
from .parameters import ClusterParameters
from .shared.common import job_region, write_rasters
from .shared.images import open_stack


def cluster(job: Job[ClusterParameters]) -> None:
    stack, wanted = open_stack(job, job.feedback.stage(0, 0.1)), job.params.CLUSTERS
    region = job_region(job, stack.grid)
    step = job.feedback.stage(0.1, 0.3)
    clusters = Clusters.fit(stack, wanted, job.params.SEED, job.threads, step)
    legend = clusters.legend
    if len(legend) < wanted:
        job.feedback.warn(f"The images have variety for only {len(legend)} of {wanted} clusters.")

    def compute(window: Window) -> dict[str, Array]:
        return {"OUTPUT": legend.encode(clusters.predict(stack, window))}

    size = 8 * (len(stack.bands) + len(clusters.features.names)) + 16
    outputs = {"OUTPUT": Bands(["class"], legend)}
    write_rasters(job, region, outputs, compute, size, job.feedback.stage(0.3, 1))
