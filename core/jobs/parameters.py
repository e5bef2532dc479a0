"""Each algorithm's checked parameters. Derived from the catalogue by `make docs`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..catalogue import Extent, Layer

type Output = Literal['AGREEMENT', 'APPLICABILITY', 'ASSESSMENT', 'CATEGORIES', 'CELLS', 'CHANGED', 'CLEAR_VIEWS', 'CONFIDENCE', 'DESCRIPTIONS', 'LEGEND', 'MATRIX', 'MODEL', 'OUTPUT', 'PACK', 'POLYGONS', 'PROBABILITIES', 'RASTER', 'REJECTED', 'REPORT', 'SEGMENTS', 'STRATA', 'TABLE', 'TABLES', 'WIDTHS', 'ZONE_LAYER', 'ZONE_TABLE']


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Parameters:
    """What the shared steps read. For an algorithm that lacks one, it is empty."""

    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    MIN_AREA: float | None = None
    MAP_FIELD: str | None = None
    DESIGN: str | None = None
    STRATA: Layer | None = None
    VALIDATION: Layer | None = None
    BANDS: str | None = None
    TITLE: str | None = None
    AUTHOR: str | None = None
    CREDIT: str | None = None
    LANGUAGE: str | None = None
    SEASONS: str | None = None
    FALLBACK: Sequence[Layer] = ()
    IMAGES: Sequence[Layer] = ()
    DEM: Layer | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str | None = None
    IMAGE_PRODUCT: str | None = None
    RESCALE: str | None = None
    DATES: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Stacked(Parameters):
    """For a model's images."""

    SCENES: Layer | None = None
    RECIPE: str | None = None
    FEATURES: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Learning(Stacked):
    """For learning from samples."""

    SAMPLES: Layer | None = None
    CLASS_FIELD: str | None = None
    NAME_FIELD: str | None = None
    LEGEND: Layer | None = None
    PIXELS_PER_POLYGON: int | None = None
    LEARNER: str | None = None
    LEARNER_OPTIONS: str | None = None
    TUNE: int
    COMPARE: Sequence[str] = ()
    TOP_FEATURES: int | None = None
    SPLIT: str
    SEED: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Places(Parameters):
    """For points of interest."""

    CATEGORIES: Layer | None = None
    CATEGORY_FIELD: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Cutting(Places):
    """For reading a city and cutting it into parcels."""

    OSM: Layer | None = None
    ROADS: Sequence[Layer] = ()
    ROAD_FIELD: str | None = None
    WIDTHS: Layer | None = None
    POIS: Sequence[Layer] = ()
    BUILDINGS: Layer | None = None
    BUILT_UP: Layer | None = None
    BUILT_UP_CODES: str | None = None
    MIN_PARCEL: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MapregionParameters(Learning):
    """Map a region."""

    IMAGES: Sequence[Layer] = ()
    SCENES: Layer | None = None
    SAMPLES: Layer
    CLASS_FIELD: str
    LEGEND: Layer | None = None
    DEM: Layer | None = None
    BANDS: str | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    VALIDATION: Layer | None = None
    LEARNER: str | None = None
    MIN_AREA: float | None = None
    RECIPE: Literal['Landweave', 'Watershed paper']
    SEASONS: str
    FALLBACK: Sequence[Layer] = ()
    FEATURES: Sequence[str] = ()
    SMOOTHING: int | None = None
    LEARNER_OPTIONS: str | None = None
    TUNE: int
    COMPARE: Sequence[str] = ()
    TOP_FEATURES: int | None = None
    REGIONS: Layer | None = None
    REGION_FIELD: str | None = None
    DESIGN: Literal['Unknown', 'Simple random', 'Stratified']
    STRATA: Layer | None = None
    CLASS_SHARES: Layer | None = None
    OFFSETS: Literal['Automatic', 'On', 'Off']
    NAME_FIELD: str | None = None
    PIXELS_PER_POLYGON: int | None = None
    SPLIT: Literal['Spatial folds', 'Random 70/30 split']
    SEED: int
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None
    TITLE: str | None = None
    AUTHOR: str | None = None
    CREDIT: str | None = None
    LANGUAGE: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TrainParameters(Learning):
    """Train a model."""

    IMAGES: Sequence[Layer]
    SAMPLES: Layer
    CLASS_FIELD: str
    LEGEND: Layer | None = None
    VALIDATION: Layer | None = None
    LEARNER: str | None = None
    BANDS: str | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    RECIPE: Literal['Bands as they are', 'Landweave', 'Watershed paper']
    DEM: Layer | None = None
    FEATURES: Sequence[str] = ()
    SMOOTHING: int | None = None
    LEARNER_OPTIONS: str | None = None
    TUNE: int
    COMPARE: Sequence[str] = ()
    TOP_FEATURES: int | None = None
    REGIONS: Layer | None = None
    REGION_FIELD: str | None = None
    DESIGN: Literal['Unknown', 'Simple random', 'Stratified']
    STRATA: Layer | None = None
    CLASS_SHARES: Layer | None = None
    OFFSETS: Literal['Automatic', 'On', 'Off']
    NAME_FIELD: str | None = None
    PIXELS_PER_POLYGON: int | None = None
    SPLIT: Literal['Spatial folds', 'Random 70/30 split']
    SEED: int
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    TITLE: str | None = None
    AUTHOR: str | None = None
    CREDIT: str | None = None
    LANGUAGE: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClassifyParameters(Stacked):
    """Classify with a model."""

    MODEL: Layer
    IMAGES: Sequence[Layer] = ()
    SCENES: Layer | None = None
    DEM: Layer | None = None
    BANDS: str | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    DISTANCE_TO: Sequence[Layer] = ()
    SMOOTHING: int | None = None
    MIN_AREA: float | None = None
    OFFSETS: bool
    SEASONS: str
    FALLBACK: Sequence[Layer] = ()
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FusemapsParameters(Learning):
    """Fuse maps."""

    MAPS: Sequence[Layer]
    SAMPLES: Layer | None = None
    CLASS_FIELD: str | None = None
    LEGEND: Layer | None = None
    LEGENDS: Sequence[Layer | None] = ()
    FACTORS: Sequence[Layer] = ()
    DISTANCE_TO: Sequence[Layer] = ()
    VALIDATION: Layer | None = None
    LEARNER: str
    MIN_AREA: float | None = None
    RECIPE: Literal['Landweave', 'Fusion paper']
    ALIGN: bool
    MAP_BANDS: str | None = None
    MAP_FIELD: str | None = None
    LEARNER_OPTIONS: str | None = None
    TUNE: int
    COMPARE: Sequence[str] = ()
    DESIGN: Literal['Unknown', 'Simple random', 'Stratified']
    STRATA: Layer | None = None
    NAME_FIELD: str | None = None
    PIXELS_PER_POLYGON: int | None = None
    SPLIT: Literal['Spatial folds', 'Random 70/30 split']
    SEED: int
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None
    TITLE: str | None = None
    AUTHOR: str | None = None
    CREDIT: str | None = None
    LANGUAGE: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class HarmoniseParameters(Parameters):
    """Harmonise a map."""

    MAP: Layer
    LEGEND: Layer
    OWN_CLASSES: bool
    MAP_FIELD: str | None = None
    BAND: int | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LegendParameters(Parameters):
    """Export a legend."""

    LEGEND: str


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CombineParameters(Parameters):
    """Combine maps."""

    MAPS: Sequence[Layer]
    RULE: Literal['Majority', 'Summed probability', 'Certainty-weighted']
    MIN_AREA: float | None = None
    MAP_FIELD: str | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MapparcelsParameters(Learning, Cutting):
    """Map urban land use."""

    SAMPLES: Layer
    CLASS_FIELD: str
    OSM: Layer | None = None
    ROADS: Sequence[Layer] = ()
    PARCELS: Layer | None = None
    POIS: Sequence[Layer] = ()
    BUILDINGS: Layer | None = None
    IMAGES: Sequence[Layer] = ()
    BUILT_UP: Layer | None = None
    VALIDATION: Layer | None = None
    LEARNER: str
    LEGEND: Layer | None = None
    RECIPE: Literal['Landweave', 'Parcels paper']
    POINTS: int
    BANDS: str | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    CATEGORY_FIELD: str | None = None
    CATEGORIES: Layer | None = None
    BUILT_UP_CODES: str | None = None
    WIDTHS: Layer | None = None
    ROAD_FIELD: str | None = None
    MIN_PARCEL: float
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    LEARNER_OPTIONS: str | None = None
    TUNE: int
    COMPARE: Sequence[str] = ()
    DESIGN: Literal['Unknown', 'Simple random', 'Stratified']
    STRATA: Layer | None = None
    NAME_FIELD: str | None = None
    SPLIT: Literal['Spatial folds', 'Random 70/30 split']
    SEED: int
    THREADS: int
    TITLE: str | None = None
    AUTHOR: str | None = None
    CREDIT: str | None = None
    LANGUAGE: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClassifyparcelsParameters(Stacked, Cutting):
    """Classify parcels with a model."""

    MODEL: Layer
    OSM: Layer | None = None
    ROADS: Sequence[Layer] = ()
    PARCELS: Layer | None = None
    POIS: Sequence[Layer] = ()
    BUILDINGS: Layer | None = None
    IMAGES: Sequence[Layer] = ()
    BUILT_UP: Layer | None = None
    BANDS: str | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    CATEGORY_FIELD: str | None = None
    CATEGORIES: Layer | None = None
    BUILT_UP_CODES: str | None = None
    WIDTHS: Layer | None = None
    ROAD_FIELD: str | None = None
    MIN_PARCEL: float
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    THREADS: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ParcelsParameters(Cutting):
    """Cut parcels."""

    OSM: Layer | None = None
    ROADS: Sequence[Layer] = ()
    BUILT_UP: Layer | None = None
    BUILDINGS: Layer | None = None
    BUILT_UP_CODES: str | None = None
    WIDTHS: Layer | None = None
    ROAD_FIELD: str | None = None
    MIN_PARCEL: float
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    THREADS: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DensityParameters(Places):
    """Density of points."""

    INPUT: Layer
    CATEGORY_FIELD: str | None = None
    RADIUS: float
    NORMALISE: bool
    CATEGORIES: Layer | None = None
    SNAP_TO: Layer | None = None
    RESOLUTION: float | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VoteParameters(Parameters):
    """Vote in zones."""

    MAP: Layer
    ZONES: Layer
    MAP_FIELD: str | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ParceltablesParameters(Parameters):
    """Export the parcel tables."""



@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SuggestParameters(Stacked, Cutting):
    """Suggest places to label."""

    IMAGES: Sequence[Layer] = ()
    SCENES: Layer | None = None
    DEM: Layer | None = None
    BANDS: str | None = None
    SAMPLES: Layer | None = None
    CLASS_FIELD: str | None = None
    SIZE: int
    LEGEND: Layer | None = None
    MAPS: Sequence[Layer] = ()
    LEGENDS: Sequence[Layer | None] = ()
    FACTORS: Sequence[Layer] = ()
    DISTANCE_TO: Sequence[Layer] = ()
    MAP_BANDS: str | None = None
    MAP_FIELD: str | None = None
    OSM: Layer | None = None
    ROADS: Sequence[Layer] = ()
    PARCELS: Layer | None = None
    POIS: Sequence[Layer] = ()
    BUILDINGS: Layer | None = None
    BUILT_UP: Layer | None = None
    MIN_PARCEL: float
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    SEASONS: str
    FALLBACK: Sequence[Layer] = ()
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    SEED: int
    THREADS: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClusterParameters(Stacked):
    """Cluster an image."""

    IMAGES: Sequence[Layer] = ()
    SCENES: Layer | None = None
    DEM: Layer | None = None
    BANDS: str | None = None
    CLUSTERS: int
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    SEASONS: str
    FALLBACK: Sequence[Layer] = ()
    SEED: int
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SamplesfrommapParameters(Stacked):
    """Take samples from a map."""

    MAP: Layer
    IMAGES: Sequence[Layer] = ()
    SCENES: Layer | None = None
    DEM: Layer | None = None
    BANDS: str | None = None
    LEGEND: Layer | None = None
    OWN_CLASSES: bool
    MAP_FIELD: str | None = None
    BAND: int | None = None
    SIZE: int
    PER_CLASS: int | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    SEASONS: str
    FALLBACK: Sequence[Layer] = ()
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    SEED: int
    THREADS: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CorrectParameters(Parameters):
    """Correct a map by hand."""

    MAP: Layer
    CORRECTIONS: Layer
    CLASS_FIELD: str
    BAND: int | None = None
    THREADS: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MapopticalthermalParameters(Learning):
    """Map from optical and thermal images."""

    OPTICAL: Layer
    THERMAL: Layer
    SAMPLES: Layer
    CLASS_FIELD: str
    LEGEND: Layer | None = None
    VALIDATION: Layer | None = None
    SCALE: float | None = None
    STRATEGY: Literal['Spectral', 'Spectral-spatial', 'Joint', 'Multiple features']
    SPATIAL_FEATURES: Sequence[str] = ()
    SENSORS: Sequence[str] = ()
    FUSION_RULE: Literal['Majority', 'Summed probability', 'Certainty-weighted', 'Feature stacking']
    LEARNER: str
    RECIPE: Literal['Landweave', 'Optical-thermal paper']
    ALIGN: bool
    SHAPE: float
    COMPACTNESS: float
    MIN_AREA: float | None = None
    BANDS: str | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    LEARNER_OPTIONS: str | None = None
    TUNE: int
    COMPARE: Sequence[str] = ()
    DESIGN: Literal['Unknown', 'Simple random', 'Stratified']
    STRATA: Layer | None = None
    NAME_FIELD: str | None = None
    PIXELS_PER_POLYGON: int | None = None
    SPLIT: Literal['Spatial folds', 'Random 70/30 split']
    SEED: int
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None
    TITLE: str | None = None
    AUTHOR: str | None = None
    CREDIT: str | None = None
    LANGUAGE: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ProfilesParameters(Parameters):
    """Morphological profiles."""

    INPUT: Layer
    PROFILES: Sequence[str] = ()
    BAND: int | None = None
    COMPONENTS: int
    DISKS: str
    AREAS: str
    DEVIATIONS: str
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WaveletsParameters(Parameters):
    """Wavelet energy."""

    INPUT: Layer
    WINDOW: int
    SEGMENTS: Layer | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SegmentParameters(Parameters):
    """Segment an image."""

    INPUT: Layer
    SCALE: float | None = None
    SHAPE: float
    COMPACTNESS: float
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DownloadParameters(Parameters):
    """Download imagery."""

    PRODUCT: Literal['Sentinel-2', 'Landsat', 'Sentinel-1', 'Elevation', 'ESA WorldCover', 'Esri land cover']
    EXTENT: Extent
    FROM: str | None = None
    TO: str | None = None
    SEASONS: str
    CATALOGUE: str
    VIEWS: int
    BANDS: str | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CheckdownloadParameters(Parameters):
    """Check the download services."""

    CATALOGUES: str
    EXTENT: Extent | None = None
    FROM: str


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class InspectParameters(Stacked):
    """Inspect images."""

    IMAGES: Sequence[Layer]
    BANDS: str | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CompositeParameters(Parameters):
    """Composite scenes."""

    SCENES: Sequence[Layer]
    SEASONS: str
    FALLBACK: Sequence[Layer] = ()
    BANDS: str | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class IndicesParameters(Parameters):
    """Spectral indices."""

    INPUT: Layer
    BANDS: str | None = None
    INDICES: Sequence[str] = ()
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ComponentsParameters(Parameters):
    """Principal components."""

    INPUT: Layer
    COMPONENTS: int
    STANDARDISE: bool
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TextureParameters(Parameters):
    """Texture (GLCM)."""

    INPUT: Layer
    BAND: int
    WINDOW: int
    LEVELS: int
    DIRECTION: Literal['All four', 'East', 'North-east', 'North', 'North-west']
    MINIMUM: float | None = None
    MAXIMUM: float | None = None
    CLOUD_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    DATES: str | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TerrainParameters(Parameters):
    """Terrain."""

    DEM: Layer
    Z_FACTOR: float | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DistanceParameters(Parameters):
    """Distance to features."""

    INPUT: Layer
    SNAP_TO: Layer | None = None
    RESOLUTION: float | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SmoothParameters(Parameters):
    """Smooth a map."""

    INPUT: Layer
    RADIUS: int
    MIN_AREA: float | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LabelphotosParameters(Parameters):
    """Label photos."""

    PHOTOS: Layer
    PHOTO_TABLE: Layer | None = None
    CLASSES: str | None = None
    MODEL: Layer | None = None
    CLASS_TABLE: Layer | None = None
    PHOTO_LAYER: Layer | None = None
    CLASS_FIELD: str | None = None
    BACKBONE: str | None = None
    SET_ASIDE: bool
    NEIGHBOURS: int
    THREADS: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TrainphotosParameters(Parameters):
    """Train a photo model."""

    PHOTOS: Layer
    PHOTO_TABLE: Layer | None = None
    PHOTO_LAYER: Layer | None = None
    CLASS_FIELD: str | None = None
    LEGEND: Layer | None = None
    VALIDATION: Layer | None = None
    METHOD: Literal['Quick probe', 'Fine-tuning']
    BACKBONE: str | None = None
    COMPARE: Sequence[str] = ()
    TUNE: int
    EPOCHS: int
    LEARNING_RATE: float
    SPOT: float
    SEED: int
    THREADS: int
    TITLE: str | None = None
    AUTHOR: str | None = None
    CREDIT: str | None = None
    LANGUAGE: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VerifymapParameters(Parameters):
    """Verify a map with photos."""

    MAP: Layer
    LEGEND: Layer
    PHOTOS: Layer
    PHOTO_TABLE: Layer | None = None
    MAP_YEAR: int | None = None
    FROM: str | None = None
    TO: str | None = None
    MIN_CONFIDENCE: float | None = None
    RECIPE: Literal['Landweave', 'Photos paper']
    CLASSES: str | None = None
    MODEL: Layer | None = None
    SECOND_MAP: Layer | None = None
    SECOND_LEGEND: Layer | None = None
    SECOND_YEAR: int | None = None
    CHECKED: Layer | None = None
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    SPOT: float
    VIEW_DISTANCE: float
    TOLERANCE: float
    GRID: float
    MAP_FIELD: str | None = None
    CLASS_TABLE: Layer | None = None
    PHOTO_LAYER: Layer | None = None
    CLASS_FIELD: str | None = None
    BACKBONE: str | None = None
    SET_ASIDE: bool
    NEIGHBOURS: int
    THREADS: int
    TITLE: str | None = None
    AUTHOR: str | None = None
    CREDIT: str | None = None
    LANGUAGE: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MapchangeParameters(Learning):
    """Map change from images."""

    BEFORE: Sequence[Layer]
    AFTER: Sequence[Layer]
    SAMPLES: Layer
    CLASS_FIELD: str
    LEGEND: Layer | None = None
    DEM: Layer | None = None
    BANDS: str | None = None
    EXPECTED_CHANGE: float
    BEFORE_MASKS: Sequence[Layer] = ()
    AFTER_MASKS: Sequence[Layer] = ()
    MASK_RULE: str
    IMAGE_PRODUCT: str
    RESCALE: str | None = None
    SEASONS: str
    LEARNER: str | None = None
    LEARNER_OPTIONS: str | None = None
    TUNE: int
    NAME_FIELD: str | None = None
    PIXELS_PER_POLYGON: int | None = None
    SPLIT: Literal['Spatial folds', 'Random 70/30 split']
    SEED: int
    EXTENT: Extent | None = None
    MASK: Layer | None = None
    CRS: str | None = None
    RESOLUTION: float | None = None
    SNAP_TO: Layer | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AssessParameters(Parameters):
    """Assess a map."""

    MAP: Layer
    SAMPLES: Layer | None = None
    CLASS_FIELD: str | None = None
    DESIGN: Literal['Unknown', 'Simple random', 'Stratified']
    REFERENCE: Layer | None = None
    ZONES: Layer | None = None
    ZONE_FIELD: str | None = None
    LEGEND: Layer | None = None
    STRATA: Layer | None = None
    MAP_FIELD: str | None = None
    BAND: int | None = None
    THREADS: int
    TITLE: str | None = None
    AUTHOR: str | None = None
    CREDIT: str | None = None
    LANGUAGE: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SampleParameters(Parameters):
    """Draw a sample."""

    MAP: Layer
    DESIGN: Literal['Simple random', 'Stratified']
    SIZE: int | None = None
    TARGET_ERROR: float
    MIN_PER_CLASS: int
    ZONES: Layer | None = None
    ZONE_FIELD: str | None = None
    MIN_PER_ZONE: int
    CHANGE_STRATA: Literal['Automatic', 'Change and no change', 'Each class']
    FOCUS_CLASS: str | None = None
    MIN_DISTANCE: float
    EXPECTED_ACCURACY: str
    BAND: int | None = None
    SEED: int
    THREADS: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CompareParameters(Parameters):
    """Compare maps."""

    MAPS: Sequence[Layer]
    SAMPLES: Layer | None = None
    CLASS_FIELD: str | None = None
    DESIGN: Literal['Unknown', 'Simple random', 'Stratified']
    STRATA: Layer | None = None
    MAP_FIELD: str | None = None
    THREADS: int
    SCHEDULER: str | None = None
    TITLE: str | None = None
    AUTHOR: str | None = None
    CREDIT: str | None = None
    LANGUAGE: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ChangeParameters(Parameters):
    """Map the change."""

    BEFORE: Layer
    AFTER: Layer
    MAP_FIELD: str | None = None
    THREADS: int
    SCHEDULER: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AreasParameters(Parameters):
    """Measure class areas."""

    MAP: Layer
    ZONES: Layer | None = None
    ZONE_FIELD: str | None = None
    MAP_FIELD: str | None = None
    BAND: int | None = None
    THREADS: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExportParameters(Parameters):
    """Export an assessment."""

    INPUT: Layer


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SetupParameters(Parameters):
    """Set up the engine."""

    PHOTOS: bool
    GPU: bool
    REPAIR: bool
    FROM: Layer | None = None


CLASSES: dict[str, type[Parameters]] = {
    "mapregion": MapregionParameters,
    "train": TrainParameters,
    "classify": ClassifyParameters,
    "fusemaps": FusemapsParameters,
    "harmonise": HarmoniseParameters,
    "legend": LegendParameters,
    "combine": CombineParameters,
    "mapparcels": MapparcelsParameters,
    "classifyparcels": ClassifyparcelsParameters,
    "parcels": ParcelsParameters,
    "density": DensityParameters,
    "vote": VoteParameters,
    "parceltables": ParceltablesParameters,
    "suggest": SuggestParameters,
    "cluster": ClusterParameters,
    "samplesfrommap": SamplesfrommapParameters,
    "correct": CorrectParameters,
    "mapopticalthermal": MapopticalthermalParameters,
    "profiles": ProfilesParameters,
    "wavelets": WaveletsParameters,
    "segment": SegmentParameters,
    "download": DownloadParameters,
    "checkdownload": CheckdownloadParameters,
    "inspect": InspectParameters,
    "composite": CompositeParameters,
    "indices": IndicesParameters,
    "components": ComponentsParameters,
    "texture": TextureParameters,
    "terrain": TerrainParameters,
    "distance": DistanceParameters,
    "smooth": SmoothParameters,
    "labelphotos": LabelphotosParameters,
    "trainphotos": TrainphotosParameters,
    "verifymap": VerifymapParameters,
    "mapchange": MapchangeParameters,
    "assess": AssessParameters,
    "sample": SampleParameters,
    "compare": CompareParameters,
    "change": ChangeParameters,
    "areas": AreasParameters,
    "export": ExportParameters,
    "setup": SetupParameters,
}
