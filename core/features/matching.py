"""Find a model's bands among the bands of new images."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from ..errors import LandweaveError
from ..feedback import Feedback
from .bands import Band


def _same_file(band: Band) -> Hashable:
    return band.file.casefold(), band.name.casefold() if band.name else (band.number, band.of)


_KEYS: tuple[Callable[[Band], Hashable], ...] = (
    lambda band: band.name and _same_file(band),
    lambda band: band.name and band.name.casefold(),
    lambda band: band.role,
    _same_file,
)


def match_bands(needed: Sequence[Band], offered: Sequence[Band], feedback: Feedback) -> list[int]:
    """For each needed band, its position among those offered: by name, role, file, then order."""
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
        feedback.info(f"{len(left)} bands have no name to go by and are taken in their order.")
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
    if _other_role(a, b) or (a.name and b.name and a.name.casefold() != b.name.casefold()):
        return True
    undated = ["".join(filter(str.isalpha, band.file.casefold())) for band in (a, b)]
    return named_files and a.of == b.of == 1 and undated[0] != undated[1]


def _listed(bands: Sequence[Band]) -> str:
    return ", ".join(band.label for band in bands[:12]) + " and more" * (len(bands) > 12)
