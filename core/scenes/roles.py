"""The parameter BANDS: roles that the user gives, and bands to leave out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ..catalogue.images import ROLES
from ..errors import LandweaveError
from ..text import plural
from .channels import NO_ROLE, quantity_of
from .names import band_id, role_in
from .scene import Channel, Scene

LEAVE_OUT = "-"
_SYNONYMS = {"_": LEAVE_OUT, "skip": LEAVE_OUT, "–": LEAVE_OUT, "": NO_ROLE, "none": NO_ROLE}


class ToldBands:
    def __init__(self, text: str | None, *, dash_keeps: bool) -> None:
        """`dash_keeps` is for models of format 1, which learnt from the bands that had a dash."""
        roles, self._unwanted = _parse(text)
        self._roles = [NO_ROLE if dash_keeps and role == LEAVE_OUT else role for role in roles]
        self._by_position: dict[int, str] = {}

    def assign(self, files: Sequence[Sequence[Channel]], *, named: bool) -> None:
        """Spread the roles over the bands of all named files, or of one scene in a folder."""
        counts = [len(channels) for channels in files]
        if not (self._roles and files) or (not named and sum(counts) < len(self._roles)):
            return  # a folder may hold a DEM too
        roles = _spread(self._roles, counts, files[0][0].raster.name)
        positions = (channel.position for channels in files for channel in channels)
        self._by_position |= zip(positions, roles, strict=True)

    def applied(self, channels: Sequence[Channel]) -> list[Channel]:
        """Give bands their roles, and drop those that have a dash."""
        kept = []
        for channel in channels:
            role = self._by_position.get(channel.position, channel.role)
            if role != LEAVE_OUT:
                role = None if role == NO_ROLE else role
                kept.append(
                    replace(channel, role=role, quantity=quantity_of(role) or channel.quantity)
                )
        return kept

    def without_unwanted(self, scenes: list[Scene]) -> list[Scene]:
        """Drop the bands that are left out by name."""
        if not (self._unwanted and scenes):
            return scenes
        known = {n for s in scenes for c in s.channels for n in _called(c, self._unwanted)}
        if unknown := self._unwanted - known:
            raise LandweaveError(
                f"BANDS leaves out “{min(unknown)}”, but no band has that name: “{scenes[0].name}” "
                f"has {', '.join(scenes[0].bands)}."
            )
        kept = (
            replace(s, channels=tuple(c for c in s.channels if not _called(c, self._unwanted)))
            for s in scenes
        )
        return [scene for scene in kept if scene.channels]


def _parse(text: str | None) -> tuple[list[str], set[str]]:
    """Split BANDS into the roles in order, and the names of the bands to leave out."""
    text = (text or "").strip().lower()
    words = re.split(r"\s*[,;]\s*" if re.search("[,;]", text) else r"\s+", text) if text else []
    unwanted = {word for word in words if len(word) > 1 and word[0] == "-"}
    roles = []
    for word in (_SYNONYMS.get(word, word) for word in words if word not in unwanted):
        role = word if word in (LEAVE_OUT, NO_ROLE) else role_in(word)
        if not role:
            raise LandweaveError(
                f"BANDS has the unknown role “{word}”: use {', '.join(ROLES)}, “other” for a band "
                "without a role, or a dash to leave a band out."
            )
        roles.append(role)
    return roles, {word[1:].strip() for word in unwanted}


def _spread(roles: list[str], counts: Sequence[int], first: str) -> list[str]:
    """Give a role to every band of files with these numbers of bands."""
    if len(roles) == sum(counts) or (max(counts) == 1 and sum(counts) % len(roles) == 0):
        return roles * (sum(counts) // len(roles))
    if len(roles) > max(counts):
        raise LandweaveError(
            f"BANDS names {plural(len(roles), 'band')}, but “{first}” has {counts[0]} and all "
            f"images together {sum(counts)}: name the bands of one image, or all in a row."
        )
    padded = roles + [NO_ROLE] * max(counts)
    return [role for n in counts for role in (padded[:n] if n >= len(roles) else [NO_ROLE] * n)]


def _called(channel: Channel, names: set[str]) -> set[str]:
    """Find those of the names that mean this band."""
    own = {channel.role, channel.name and band_id(channel.name), (channel.name or "").lower()}
    return {name for name in names if name in own or band_id(name) in own}
