"""Read the classes of a change map back as pairs of an earlier and a later class."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

from .change import OTHER, transition
from .legend import MAX_CLASSES, Legend, name_key

type Pair = tuple[str, str]


@dataclass(frozen=True)
class Transitions:
    """The classes of a change map. They are known by their names, which any copy keeps."""

    pairs: dict[int, Pair]
    """By code."""
    other: int | None
    """The code of the class for all other change."""

    @classmethod
    def of(cls, legend: Legend) -> Transitions | None:
        """Read a legend, or give None unless all its classes are transitions."""
        other = next((c.code for c in legend if name_key(c.name) == name_key(OTHER)), None)
        spellings: dict[str, str] = {}
        pairs = {}
        for category in legend:
            if names := _names_in(category.name):
                before, after = (spellings.setdefault(name_key(name), name) for name in names)
                pairs[category.code] = before, after
            elif category.code != other:
                return None
        found = cls(pairs, other)
        return found if pairs and (found.changes or found._coding()) else None

    @property
    def changes(self) -> list[int]:
        """The codes of the classes that are change."""
        changed = [code for code, (before, after) in self.pairs.items() if before != after]
        return changed if self.other is None else [*changed, self.other]

    @property
    def classes(self) -> list[str]:
        """The names of the earlier and later classes."""
        pairs = [self.pairs[code] for code in sorted(self.pairs)]
        return list(dict.fromkeys(name for date in zip(*pairs, strict=True) for name in date))

    def losses(self, name: str) -> list[int]:
        return [code for code, (before, after) in self.pairs.items() if before == name != after]

    def gains(self, name: str) -> list[int]:
        return [code for code, (before, after) in self.pairs.items() if before != name == after]

    def completed(self, legend: Legend, labels: Iterable[int] = ()) -> Legend:
        """Add the pairs that the map lacks, which an interpreter may still find.

        Those among the codes `labels` are always added, and the rest if a legend can hold them.
        """
        if not (coding := self._coding()):
            return legend
        base, names = coding
        wanted = {divmod(code, base) for code in labels if base < code < base**2}
        if len(names) ** 2 < MAX_CLASSES:
            wanted |= set(product(names, names))
        names = {part: names.get(part, str(part)) for pair in wanted for part in pair}
        classes = {c.code: c for c in Legend.named(names)}
        added = (transition(a * base + b, classes[a], classes[b]) for a, b in wanted)
        return Legend(tuple(sorted({c.code: c for c in (*added, *legend)}.values())))

    def _coding(self) -> tuple[int, dict[int, str]] | None:
        """Find the base in which each code is two classes' numbers, and those classes."""
        for base in (100, 1000, 10_000):
            named = {
                entry
                for code, pair in self.pairs.items()
                for entry in zip(divmod(code, base), pair, strict=True)
            }
            if len(named) == len(dict(named)) == len(self.classes):
                return base, dict(named)
        return None


def _names_in(name: str) -> Pair | None:
    parts = re.split(r" ?(?:→|->) ?", name)
    if len(parts) == 2 and all(parts):
        return parts[0], parts[1]
    stable = re.fullmatch("stable (.+)", name, re.IGNORECASE)
    return (stable[1], stable[1]) if stable else None
