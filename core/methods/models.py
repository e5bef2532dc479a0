"""Open the model of any method."""

from ..fusion.setup import FusionSetup
from ..learn.modelfile import load_model
from ..parcels.setup import ParcelSetup
from ..sensors.setup import TwoLevelSetup

__all__ = ["FusionSetup", "ParcelSetup", "TwoLevelSetup", "load_model"]
