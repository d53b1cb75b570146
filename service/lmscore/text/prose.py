"""Running prose, cut into one sentence a line."""

import re
from collections.abc import Iterator

import sentencex

from lmscore.text.files import BLOCK_SIZE, Document, join_lines

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


def split_sentences(document: Document) -> Document:
    """A blank line ends a paragraph. Any other line break is only a space."""

    def blocks() -> Iterator[str]:
        unfinished = ""
        for block in document.blocks:
            *paragraphs, unfinished = _PARAGRAPH_BREAK.split(unfinished + block)
            sentences = [sentence for text in paragraphs for sentence in _sentences(text)]
            if len(unfinished) > BLOCK_SIZE:
                sentences += _sentences(unfinished)
                short = sentences and len(sentences[-1]) < BLOCK_SIZE
                unfinished = sentences.pop() + "\n" if short else ""
            yield join_lines(sentences or [""])
        yield join_lines(_sentences(unfinished) or [""])

    return Document(document.name, blocks())


def _sentences(paragraph: str) -> list[str]:
    return list(sentencex.segment("en", " ".join(paragraph.split())))
