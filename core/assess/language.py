"""A report's texts in another language, from the Qt Linguist file that also serves the dialogs."""

import re
from pathlib import Path
from xml.etree import ElementTree  # nosec B405

from ..errors import LandweaveError

FOLDER = Path(__file__).resolve().parents[2] / "i18n"
_PLACE = re.compile(r"\{(\d+)\}")
_BRACES = re.compile(r"\{[^}]*\}?|\}")
_SENTENCE = re.compile(r"(?<=[.!?]) (?=[A-Z“])")


class Translator:
    """Gives a text as it is, where there is no translation."""

    def __init__(self, language: str | None = None) -> None:
        """Read a language such as “de”, or a .ts file."""
        self.code, self._texts = "en", dict[str, str]()
        if language and language.lower() != "en":
            self._read(language)
        # An assessment stores its notes as whole sentences, so their numbers are found again here.
        patterned = sorted(filter(_PLACE.search, self._texts), key=len, reverse=True)
        self._patterns = [(_pattern(source), self._texts[source]) for source in patterned]

    def __call__(self, text: str) -> str:
        if not self._texts or text in self._texts:
            return self._texts.get(text, text)
        for pattern, translation in self._patterns:
            if match := pattern.fullmatch(text):
                return _filled(translation, match.groupdict())
        first, *rest = _SENTENCE.split(text, maxsplit=1)
        if rest:
            return f"{self(first)} {self(rest[0])}"
        return f"{self(text[:-1])}." if text.endswith(".") else text

    def _read(self, language: str) -> None:
        path = Path(language) if language.endswith(".ts") else FOLDER / f"landweave_{language}.ts"
        try:
            root = ElementTree.parse(path).getroot()  # noqa: S314  # nosec B314
        except (OSError, ElementTree.ParseError):
            known = ["en", *(file.stem.partition("_")[2] for file in FOLDER.glob("landweave_*.ts"))]
            raise LandweaveError(
                f"LANGUAGE cannot be “{path.stem.removeprefix('landweave_')}”: give "
                f"{', '.join(known)}, or a Qt Linguist file that is whole."
            ) from None
        self.code = root.get("language", "").replace("_", "-")
        for message in root.iter("message"):
            source, text = message.findtext("source", ""), message.findtext("translation", "")
            if text and set(_BRACES.findall(text)) <= set(_BRACES.findall(source)):
                self._texts[source] = text


def _pattern(source: str) -> re.Pattern[str]:
    """Match a text whose places, such as {0}, hold anything but the end of a sentence."""
    parts = _PLACE.split(source)
    anything = r"(?:(?!\. [A-Z]).)*?"
    parts[::2] = map(re.escape, parts[::2])
    numbers = parts[1::2]
    parts[1::2] = [
        anything if number in numbers[:at] else f"(?P<n{number}>{anything})"
        for at, number in enumerate(numbers)
    ]
    return re.compile("".join(parts))


def _filled(translation: str, values: dict[str, str]) -> str:
    return _PLACE.sub(lambda place: values[f"n{place[1]}"], translation)
