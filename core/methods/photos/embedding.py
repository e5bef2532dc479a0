"""A vector for each photo or sentence. The network is loaded only if the cache lacks some."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import batched
from typing import TYPE_CHECKING

import numpy as np

from ...arrays import Floats
from ...feedback import Feedback, duration
from ...parallel import thread_map
from ...text import plural
from .cache import Cache
from .hub import Backbone
from .images import is_whole, pixels
from .photo import Photo

if TYPE_CHECKING:
    from .networks import Encoder

_MOST_THREADS = 8  # each holds a batch's activations, which are up to 100 MB
_TIMED_PHOTOS = 16  # by each thread, before the time is estimated


def backbone_vectors(
    photos: Sequence[Photo], backbone: Backbone, threads: int, feedback: Feedback
) -> Floats:
    """Embed photos with a published network, as vectors of length 1."""

    def load() -> Encoder:
        from .networks import photo_encoder

        return photo_encoder(backbone)

    key = f"{backbone.fingerprint} shortcuts" if backbone.shortcuts else backbone.fingerprint
    vectors = cached_vectors(photos, key, load, threads, feedback)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return vectors


def cached_vectors(
    photos: Sequence[Photo],
    fingerprint: str,
    load: Callable[[], Encoder],
    threads: int,
    feedback: Feedback,
) -> Floats:
    """Embed each photo, or take it from the cache. A damaged one is left out, and has no row."""
    with closing(Cache(fingerprint, feedback)) as cache:
        known = {photo.stamp: cache.get(photo.stamp) for photo in photos if photo.used}
        new = [photo for photo in photos if photo.used and known[photo.stamp] is None]
        feedback.info(f"{plural(len(new), 'photo is', 'photos are')} new to this model.")
        # A damaged file is new at every run, and must not cost the loading of the network.
        while new and not is_whole(new[0]):
            del new[0]
        if new:
            encoder, start = load(), time.monotonic()
            batches = list(batched(new, encoder.batch))
            threads = min(threads, _MOST_THREADS)
            timed = threads * _TIMED_PHOTOS // encoder.batch
            results = thread_map(lambda batch: encode(batch, encoder), batches, threads, feedback)
            for done, vectors in enumerate(results, 1):
                cache.put(vectors)
                known |= vectors
                if done == timed < len(batches) / 2:
                    rest = (time.monotonic() - start) * (len(batches) / done - 1)
                    feedback.info(f"They need about {duration(rest)} more.")
    rows = [known[photo.stamp] for photo in photos if photo.used]
    return np.array(rows, np.float32) if rows else np.empty((0, 0), np.float32)


def encode(photos: Sequence[Photo], encoder: Encoder) -> dict[str, Floats]:
    """Embed the photos that can be decoded, keyed by their stamps."""
    decoded = {p.stamp: image for p in photos if (image := pixels(p, encoder.side)) is not None}
    vectors = encoder(np.stack(list(decoded.values()))) if decoded else ()
    return dict(zip(decoded, vectors, strict=True))


def sentence_vectors(
    sentences: Sequence[str], backbone: Backbone, threads: int, feedback: Feedback
) -> Floats:
    """Embed each sentence, or take it from the cache."""
    with closing(Cache(f"{backbone.fingerprint} sentences", feedback)) as cache:
        known = {sentence: cache.get(sentence) for sentence in sentences}
        if new := [sentence for sentence, vector in known.items() if vector is None]:
            from .networks import sentence_encoder

            vectors = thread_map(sentence_encoder(backbone), new, threads, feedback)
            computed = dict(zip(new, vectors, strict=True))
            cache.put(computed)
            known |= computed
    return np.array([known[sentence] for sentence in sentences])
