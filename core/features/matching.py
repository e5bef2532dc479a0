"""Find a model's bands among the bands of new images."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from ..errors import LandweaveError
from ..feedback import Feedback
from ..scenes.names import band_id, band_in, short_name, without_date
from ..text import listing, plural
from .bands import Band


def _same_file(band: Band) -> Hashable:
    is_named = band.name and band.of > 1
    return band.file.casefold(), _name(band) if is_named else (band.number, band.of)


def _name(band: Band) -> str | None:
    """Give a band's name, or that which its file's name holds. B04 and SR_B4 are both b4."""
    name = short_name(band.name or "") or (band_in(band.file) if band.of == 1 else None)
    return name and (band_id(name) if name == band_in(name) else without_date(name).casefold())


def _same_layer(band: Band) -> Hashable:
    """Such as ndvi_2023 and ndvi_2024."""
    return band.of == 1 and without_date(band.file).casefold()


_KEYS: tuple[Callable[[Band], Hashable], ...] = (
    lambda band: band.name and _same_file(band),
    _name,
    lambda band: band.role,
    _same_file,
    _same_layer,
)


def match_bands(needed: Sequence[Band], offered: Sequence[Band], feedback: Feedback) -> list[int]:
    """For each needed band, its position among those offered: by name, role, file, then order.

    Dates are paired in the order of time if all are known, and else as they were given.
    """
    dated = all(band.date for band in (*needed, *offered))

    def in_order(bands: Sequence[Band]) -> list[int]:
        keys = [(band.date if dated else "", band.position) for band in bands]
        return sorted(range(len(bands)), key=keys.__getitem__)

    wanted, free = in_order(needed), in_order(offered)
    found = _matched([needed[at] for at in wanted], [offered[at] for at in free], feedback)
    return [free[position] for _, position in sorted(zip(wanted, found, strict=True))]


def _matched(needed: Sequence[Band], offered: Sequence[Band], feedback: Feedback) -> list[int]:
    found: dict[int, int] = {}
    # If only some files have their old names, the series has moved on: last year's second date
    # is now the first. Then a name counts only where the order agrees.
    same_files = {band.file.casefold() for band in needed} <= {
        band.file.casefold() for band in offered
    }
    for key in _KEYS:
        wanted, free = defaultdict(list), defaultdict(list)
        for position, band in enumerate(needed):
            if position not in found:
                wanted[key(band)].append(position)
        for position, band in enumerate(offered):
            if position not in found.values():
                free[key(band)].append(position)
        for value, positions in wanted.items():
            if value and len(positions) == len(free[value]):
                pairs = zip(positions, free[value], strict=True)
                moved = key in (_KEYS[0], _same_file) and not same_files
                found |= {
                    a: b
                    for a, b in pairs
                    if not (_other_role(needed[a], offered[b]) or (moved and a != b))
                }

    left = [position for position in range(len(needed)) if position not in found]
    for position in left:
        if (
            len(needed) != len(offered)
            or position in found.values()
            or _differ(needed[position], offered[position], named_files=bool(found))
        ):
            raise LandweaveError(
                f"The model needs the band “{needed[position].label}”, and no single band of the "
                f"images matches it (they have {_listed(offered)}): give images with the bands "
                f"{_listed(needed)}, or name their roles in BANDS."
            )
    if left:
        feedback.info(f"Taken in order, for want of a name: {plural(len(left), 'band')}.")
    positions = [found.get(position, position) for position in range(len(needed))]
    files = dict.fromkeys(
        (offered[at].file, band.file) for band, at in zip(needed, positions, strict=True)
    )
    if len(files) > 1:
        feedback.info(f"Matched: {', '.join(f'{new} as {old}' for new, old in files)}.")
    return positions


def _other_role(a: Band, b: Band) -> bool:
    return bool(a.role and b.role and a.role != b.role)


def _differ(a: Band, b: Band, *, named_files: bool) -> bool:
    """Whether two bands in the same place are evidently not the same thing."""
    if _other_role(a, b) or (_name(a) and _name(b) and _name(a) != _name(b)):
        return True
    undated = ["".join(filter(str.isalpha, band.file.casefold())) for band in (a, b)]
    return named_files and a.of == b.of == 1 and undated[0] != undated[1]


def _listed(bands: Sequence[Band]) -> str:
    return listing((band.label for band in bands), 12)
