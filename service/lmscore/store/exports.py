"""A stored version as a file."""

from collections.abc import Iterator
from typing import NamedTuple

from lmscore.errors import InvalidError
from lmscore.grammar.ngram_view import full_grammar
from lmscore.grammar.writing import write_grammar
from lmscore.ngram.export import write_arpa, write_counts
from lmscore.ngram.model import NgramModel
from lmscore.pipeline import one_ahead
from lmscore.store.registry import Registry
from lmscore.store.stored import Stored

_FORMATS = {
    "counts": ("arpa", "counts", "grammar"),
    "backoff": ("arpa", "grammar"),
    "grammar": ("grammar",),
}


class File(NamedTuple):
    name: str
    media_type: str
    pieces: Iterator[bytes]


def export(stored: Stored, wanted: str | None, models: Registry, max_rules: int) -> File:
    """Raises before the first piece where it can, since later the status has been sent."""
    name = f"{stored.description['model']}@{stored.description['version']}"
    formats = _FORMATS[stored.manifest["content"]]
    wanted = wanted or formats[0]
    if wanted not in formats:
        raise InvalidError(f"format: {name} exports as {', '.join(formats)}, but not as {wanted}.")
    if wanted == "arpa":
        pieces = one_ahead(write_arpa(stored.backoff()))
    elif wanted == "counts":
        pieces = one_ahead(write_counts(stored.counts()))
    elif stored.manifest["content"] == "grammar":
        pieces = write_grammar(stored.grammar())
    else:
        model = models.get(name).model
        assert isinstance(model, NgramModel)
        pieces = write_grammar(full_grammar(model, max_rules))
    return File(f"{name.replace('@', '-')}.{wanted}", "text/plain; charset=utf-8", pieces)
