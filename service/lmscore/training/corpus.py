"""Counting the sentences of a request."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from lmscore.answers import TokenizerName
from lmscore.errors import InvalidError
from lmscore.grammar.readers.jsgf import is_jsgf
from lmscore.grammar.readers.text import ARROW
from lmscore.ngram.arpa_sections import looks_like_arpa
from lmscore.ngram.counting import Counter
from lmscore.ngram.counts import Counts
from lmscore.pipeline import one_ahead
from lmscore.text.files import Document
from lmscore.text.prose import split_sentences
from lmscore.text.spans import NEWLINE, Spans
from lmscore.text.tokenizers import tokenize

HELD_OUT_EVERY = 10
_RULE = re.compile(rf"\s*(?:[^\s→]+?\s*{ARROW}|\||%start\s)")
_SAMPLE = 1 << 16


def tokenized(
    documents: Iterable[Document], tokenizer: TokenizerName, is_prose: bool = False
) -> Iterator[Spans]:
    documents = map(split_sentences, documents) if is_prose else documents
    blocks = (block for document in documents for block in document.blocks)
    return one_ahead(tokenize(tokenizer, block) for block in one_ahead(blocks))


def count(blocks: Iterable[Spans], order: int) -> Counts:
    counter = Counter(order)
    for spans in blocks:
        counter.add(spans)
    return counter.finish()


def count_apart(blocks: Iterable[Spans], order: int) -> tuple[Counts, Counts]:
    """The counts of most sentences, and those of the second and every tenth after it."""
    kept, held, sentences = Counter(order), Counter(order), 0
    for spans in blocks:
        is_break = spans.text[spans.starts] == NEWLINE
        opens = ~is_break & np.append(True, is_break[:-1])
        is_held = (sentences + opens.cumsum()) % HELD_OUT_EVERY == 2
        kept.add(spans.select(~is_held))
        held.add(spans.select(is_held))
        sentences += int(opens.sum())
    return kept.finish(), held.finish()


def only_sentences(document: Document) -> Document:
    """A model sent as `text` would be counted as words, without any sign of the mistake."""

    def checked() -> Iterator[str]:
        first = next(document.blocks, "\n")
        if field := _proper_field(first[:_SAMPLE]):
            raise InvalidError(
                f"{document.name} looks like {field[0]}, not sentences. Send it as `{field[1]}` "
                "instead of `text`; or as `sentences`, if its lines really are to be counted."
            )
        yield first
        yield from document.blocks

    return Document(document.name, checked())


def _proper_field(sample: str) -> tuple[str, str] | None:
    if looks_like_arpa(sample):
        return "an ARPA model", "arpa"
    lines = [line for line in map(str.strip, sample.split("\n")) if line and line[0] != "#"][:100]
    if is_jsgf(sample) or sum(bool(_RULE.match(line[:200])) for line in lines) > 0.8 * len(lines):
        return "a grammar", "grammar"
    if re.match(r"\s*\(\s*[A-Z]*\s*\([A-Z][^\s()]*\s+[^\s()]*\s*[()]", sample):
        return "bracketed trees", "trees"
    return None
