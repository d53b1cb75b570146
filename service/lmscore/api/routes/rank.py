"""/rank and /tune"""

from flask import request

from lmscore.answers import RankedUtterance, Ranking, Tuning, Weights, error_rates
from lmscore.api.access import Access
from lmscore.api.endpoints import endpoint
from lmscore.api.results import ranked_lists
from lmscore.api.schemas import ListsRequest, RankRequest, TuneRequest, Utterance
from lmscore.api.service import Service
from lmscore.errors import InvalidError
from lmscore.rescoring import tuning
from lmscore.rescoring.error_rate import WordErrors
from lmscore.rescoring.lists import Lists, flatten
from lmscore.rescoring.ranking import Terms, default_weights, measure, weigh
from lmscore.scoring import unknown_word_warnings
from lmscore.store.names import Reference
from lmscore.store.registry import Loaded


@endpoint("POST", "/rank", Access.SCORE, RankRequest, answers={200: Ranking})
def rank(service: Service, asked: RankRequest) -> Ranking:
    """Order a recogniser's hypotheses, or a batch of such lists, best first."""
    utterances = asked.utterances or [{"hypotheses": asked.hypotheses or []}]
    loaded, lists, terms, warnings = _measure(service, asked, utterances)
    weights = _weights(asked, loaded, lists.kind)
    weighed = weigh(terms, lists.offsets, weights)
    if weighed.hopeless:
        warnings.append(
            f"Every hypothesis has probability zero in {weighed.hopeless:,} list(s), "
            "so the recogniser's order stands there."
        )
    results = ranked_lists(lists, terms, weighed, asked.top_n)
    answer: Ranking = {**loaded.heading(warnings), "weights": weights}  # type: ignore[typeddict-item]
    if asked.utterances is None:
        answer["results"] = results[0]
        return answer

    answer["utterances"] = []
    for utterance, own in zip(utterances, results, strict=True):
        ranked: RankedUtterance = {"id": utterance.get("id"), "results": own}
        if "meta" in utterance:
            ranked["meta"] = utterance["meta"]
        answer["utterances"].append(ranked)
    references = [utterance.get("reference") for utterance in utterances]
    if references.count(None) < len(references):
        answer["word_errors"] = counts = WordErrors(
            lists, references, service.settings.max_sentence_words
        ).counts(weighed.keys)
        if counts["reference_words"]:
            answer["wer"] = error_rates(counts)
        if missing := references.count(None):
            answer["warnings"].append(
                f"`wer` leaves out {missing:,} utterance(s) with no reference."
            )
    return answer


@endpoint("POST", "/tune", Access.SCORE, TuneRequest, answers={200: Tuning})
def tune(service: Service, asked: TuneRequest) -> Tuning:
    """Find the weights that make the fewest word errors on lists with references."""
    if asked.save:
        service.gate.check(request.environ, Access.MANAGE)
    references = [utterance.get("reference") for utterance in asked.utterances]
    if None in references:
        raise InvalidError(
            f"utterances[{references.index(None)}] has no reference, and tuning needs one for each."
        )
    loaded, lists, terms, warnings = _measure(service, asked, asked.utterances)
    if not lists.texts:
        raise InvalidError("hypotheses: every list is empty. Send at least one hypothesis.")
    errors = WordErrors(lists, references, service.settings.max_sentence_words)
    if not errors.reference_words:
        raise InvalidError("The references hold no words, so there is no error rate to lower.")
    weights = tuning.tune(lists, terms, errors)
    if len(references) < tuning.ENOUGH_UTTERANCES:
        warnings.append(
            f"{len(references)} utterances are too few to trust these weights. "
            f"Tune on at least {tuning.ENOUGH_UTTERANCES}."
        )
    if lists.kind == "none":
        warnings.append('Without scores the order of a list is ignored. Send score_kind "rank".')
    elif not weights["lm_weight"]:
        warnings.append("The model does not help on these lists, so its weight is zero.")
    rates = error_rates(errors.counts(weigh(terms, lists.offsets, weights).keys))
    answer: Tuning = {
        **loaded.heading(warnings),
        "weights": weights,
        "wer": rates,
        "saved": asked.save,
    }
    if asked.save:
        manifest = service.versions.manifest(Reference(answer["model"], answer["version"]))
        manifest["description"].setdefault("tuned", {})[lists.kind] = weights
        saved = service.versions.publish(answer["model"], manifest, base=answer["version"])
        answer["version"] = saved["version"]
    return answer


def _measure(
    service: Service, asked: ListsRequest, utterances: list[Utterance]
) -> tuple[Loaded, Lists, Terms, list[str]]:
    lists = flatten([utterance["hypotheses"] for utterance in utterances], asked.score_kind)
    service.check_batch(len(lists.texts))
    loaded, limit = service.models.get(asked.model), service.settings.max_sentence_words
    options = asked.boost or {}, asked.context, asked.end, limit
    terms, totals = service.run(loaded.model, lambda: measure(loaded.model, lists, *options))
    return loaded, lists, terms, unknown_word_warnings(totals)


def _weights(asked: RankRequest, loaded: Loaded, kind: str) -> Weights:
    usual = loaded.description.get("tuned", {}).get(kind) or default_weights(kind)
    lm_weight, penalty, bonus = asked.lm_weight, asked.unknown_penalty, asked.word_bonus
    return {
        "lm_weight": usual["lm_weight"] if lm_weight is None else lm_weight,
        "unknown_penalty": usual["unknown_penalty"] if penalty is None else penalty,
        "word_bonus": usual["word_bonus"] if bonus is None else bonus,
    }
