"""Regional mapping as Python objects. It takes the steps of `mapregion`, and knows no job."""

from .assessment import Assessment
from .fitting import fit
from .images import Images, open_images
from .model import Model, load_model

__all__ = ["Assessment", "Images", "Model", "fit", "load_model", "open_images"]
