"""A stored version, read back as counts, probabilities or rules, or as a model that scores."""

from functools import partial

import numpy as np

from lmscore.grammar.model import GrammarModel
from lmscore.grammar.rules import Grammar
from lmscore.ngram.counts import Counts
from lmscore.ngram.levels import BackoffModel
from lmscore.ngram.merging import merge_all
from lmscore.ngram.model import NgramModel, unigram_logprobs
from lmscore.ngram.recipe import smoothed
from lmscore.ngram.table import Table, build_table
from lmscore.pipeline import one_ahead
from lmscore.store import contents
from lmscore.store.cache import Cache
from lmscore.store.chunks import Segment, read_column
from lmscore.store.contents import Arrays, Reader
from lmscore.store.interface import Store
from lmscore.store.manifest import Manifest
from lmscore.text.encoding import Encoder
from lmscore.text.matching import encoder_for
from lmscore.text.vocabulary import SLOT, Vocabulary, WordTable


class Stored:
    def __init__(self, store: Store, manifest: Manifest) -> None:
        self._store, self.manifest = store, manifest
        self.description = manifest["description"]

    def reader(self, segment: Segment) -> Reader:
        read = partial(read_column, self._store, self.description["model"])
        return lambda name: read(segment[name])

    def count_parts(self, order: int) -> list[Counts]:
        return [contents.to_counts(self.reader(one), order) for one in self.manifest["segments"]]

    def counts(self) -> Counts:
        return merge_all(self.count_parts(self.description["order"]))

    def backoff(self) -> BackoffModel:
        if self.manifest["content"] == "counts":
            return smoothed(self.counts(), self.description)[0]
        return contents.to_backoff(self._only_segment(), self.description["ngrams"])

    def grammar(self) -> Grammar:
        return contents.to_grammar(self._only_segment())

    def grammar_model(self) -> GrammarModel:
        return GrammarModel(self.grammar(), self.description["tokenizer"])

    def ngram_model(self, cache: Cache) -> NgramModel:
        arrays = cache.load(self.manifest["table"], lambda: scoring_arrays(self.backoff()))
        table = Table(arrays["cells"], arrays["bases"])
        words = WordTable(arrays["text"], arrays["offsets"], arrays["slots"].view(SLOT))
        vocabulary, tokenizer = Vocabulary(words), self.description["tokenizer"]
        if self.manifest["content"] == "counts":
            return NgramModel(table, Encoder(vocabulary, tokenizer))
        likelihood = unigram_logprobs(table, len(vocabulary))
        return NgramModel(table, encoder_for(vocabulary, tokenizer, likelihood))

    def _only_segment(self) -> Reader:
        return self.reader(self.manifest["segments"][0])


def scoring_arrays(model: BackoffModel, table: Table | None = None) -> Arrays:
    table = table or build_table(model._replace(levels=one_ahead(model.levels)))
    words = Vocabulary.of(model.words).table
    return table._asdict() | words._replace(slots=words.slots.view(np.uint64))._asdict()
