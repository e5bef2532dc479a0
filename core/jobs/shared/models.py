"""Open the model of any method."""

from ...learn.modelfile import load_model
from ...methods.fusion.setup import FusionSetup
from ...methods.optical_thermal.setup import TwoLevelSetup
from ...methods.parcels.setup import ParcelSetup

__all__ = ["FusionSetup", "ParcelSetup", "TwoLevelSetup", "load_model"]
