"""The unit of an elevation model's heights."""

import pyproj

from ..feedback import Feedback
from .source import Raster

_FOOT, _SURVEY_FOOT = 0.3048, 1200 / 3937
_METRES = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet", "international foot", "foot_intl"), _FOOT),
    **dict.fromkeys(
        ("us survey foot", "us survey feet", "us-ft", "ftus", "foot_us", "usft"), _SURVEY_FOOT
    ),
    **dict.fromkeys(("dm", "decimetre", "decimetres", "decimeter", "decimeters"), 0.1),
    **dict.fromkeys(("cm", "centimetre", "centimetres", "centimeter", "centimeters"), 0.01),
    **dict.fromkeys(("mm", "millimetre", "millimetres", "millimeter", "millimeters"), 0.001),
    **dict.fromkeys(("km", "kilometre", "kilometres", "kilometer", "kilometers"), 1000.0),
}


def metres_per_height(dem: Raster, feedback: Feedback) -> float:
    """Find the metres in a unit of height: by the band's unit, else the vertical CRS, else 1."""
    crs, unit = dem.grid.crs, (dem.dataset.units[0] or "").strip()
    upward = [axis for axis in pyproj.CRS(crs.to_wkt()).axis_info if axis.direction == "up"]
    if unit.casefold() in _METRES:
        metres = _METRES[unit.casefold()]
    elif upward:
        unit, metres = upward[0].unit_name, upward[0].unit_conversion_factor
    else:
        metres = 1.0
        if unit or (crs.is_projected and crs.units_factor[1] != 1):
            feedback.warn(
                f"“{dem.name}” names no known unit of height, so its heights are taken as metres. "
                "If they are feet, give the Terrain step a Z_FACTOR of 0.3048."
            )
    if metres != 1:
        feedback.info(f"The heights of “{dem.name}” are converted from {unit} to metres.")
    return metres
