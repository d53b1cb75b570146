from collections import Counter


def count_ngrams(sentences, order):
    counts = Counter()
    for words in sentences:
        tokens = ("<s>", *words, "</s>")
        for n in range(1, order + 1):
            counts.update(tokens[i : i + n] for i in range(len(tokens) - n + 1))
    return counts


class Model:
    """Options have the API's names. `lambdas` has one weight per order from 2 up."""

    def __init__(self, sentences, order, smoothing, prune=(0,), **options):
        self.order, self.smoothing, self.options = order, smoothing, options
        self.counts = count_ngrams(sentences, order)
        del self.counts["<s>",]
        self.dropped = {
            ngram
            for ngram, count in self.counts.items()
            if count <= prune[min(len(ngram), len(prune)) - 1]
            and ngram not in [("<unk>",), ("</s>",)]
        }
        unigrams = {ngram[0] for ngram in self.counts.keys() - self.dropped if len(ngram) == 1}
        self.vocabulary = sorted(unigrams | {"<unk>"})

    def distribution(self, words):
        history = ("<s>", *(word if word in self.vocabulary else "<unk>" for word in words))
        context = history[max(len(history) - self.order + 1, 0) :] if self.order > 1 else ()
        if self.smoothing == "additive":
            seen, alpha = self.followers(context, self.counts), self.options["alpha"]
            total = sum(seen.values()) + alpha * len(self.vocabulary)
            return {word: (seen.get(word, 0) + alpha) / total for word in self.vocabulary}
        return self.interpolated(context)

    def interpolated(self, context):
        if context:
            lower = self.interpolated(context[1:])
        elif self.smoothing in ("jelinek-mercer", "mle"):
            lower = {word: float(word == "<unk>") for word in self.vocabulary}
        else:
            lower = dict.fromkeys(self.vocabulary, 1 / len(self.vocabulary))
        own = getattr(self, self.smoothing.replace("-", "_"))(context)
        own = {word: share for word, share in own.items() if (*context, word) not in self.dropped}
        rest = max(1 - sum(own.values()), 0)
        return {word: own.get(word, 0) + rest * lower[word] for word in self.vocabulary}

    def mle(self, context):
        seen = self.followers(context, self.counts)
        if not context and not self.options.get("smooth_end", True):
            del seen["</s>"]
        return {word: count / sum(seen.values()) for word, count in seen.items()}

    def jelinek_mercer(self, context):
        weight = [1 - self.options["unknown_mass"], *self.options["lambdas"]][len(context)]
        return {word: weight * share for word, share in self.mle(context).items()}

    def witten_bell(self, context):
        seen = self.followers(context, self.counts)
        return {word: count / (sum(seen.values()) + len(seen)) for word, count in seen.items()}

    def kneser_ney(self, context):
        adjusted = {
            ngram: count
            if len(ngram) == self.order or ngram[0] == "<s>"
            else sum(longer[1:] == ngram for longer in self.counts)
            for ngram, count in self.counts.items()
            if len(ngram) == len(context) + 1
        }
        t, discounts = Counter(adjusted.values()), [0.5, 1, 1.5]
        if t[1] and t[2] and t[3]:
            y = t[1] / (t[1] + 2 * t[2])
            fitted = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
            discounts = fitted if min(fitted) >= 0 else discounts
        seen = self.followers(context, adjusted)
        return {
            word: (a - discounts[min(a, 3) - 1]) / sum(seen.values()) for word, a in seen.items()
        }

    @staticmethod
    def followers(context, counts):
        return {ngram[-1]: count for ngram, count in counts.items() if ngram[:-1] == context}
