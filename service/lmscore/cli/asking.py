"""Commands that ask a model about sentences."""

import math
from pathlib import Path
from typing import Annotated

import typer

from lmscore.answers import Failure, ParsedSentence, Probabilities, TokenizerName
from lmscore.cli import display
from lmscore.cli.batches import in_batches, joined
from lmscore.cli.display import number
from lmscore.cli.session import (
    REJECTED,
    AsJson,
    Encoding,
    Model,
    Url,
    given,
    read_sentences,
    read_text,
)
from lmscore.client.calls import Client

Sentences = Annotated[list[str] | None, typer.Argument(help="Default: standard input's lines.")]
Files = Annotated[list[Path] | None, typer.Option("--file", "-f", help="One sentence a line.")]
Context = Annotated[str | None, typer.Option(help="Words before each sentence, not scored.")]
Opening = Annotated[list[str] | None, typer.Argument(help="The sentence's words so far.")]
End = Annotated[bool, typer.Option(help="Whether the end of the sentence is scored.")]


def score(
    sentences: Sentences = None,
    files: Files = None,
    model: Model = None,
    context: Context = None,
    end: End = True,
    detail: Annotated[bool, typer.Option("--detail", help="Show each word's score.")] = False,
    summary: Annotated[bool, typer.Option("--summary", help="Show only the totals.")] = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Give each sentence's log probability, and the perplexity of them all."""
    texts = read_sentences(sentences, files, encoding)
    fields = given(model=model, context=context, end=end, detail=detail)
    answer = _total(in_batches(Client(url).probability, texts, 10_000, fields), end)
    display.warn(answer["warnings"])
    shown = list(zip(texts, [] if summary else answer["results"], strict=False))
    if as_json:  # blank lines have no result, so each names its sentence
        results = [{"sentence": text, **one} for text, one in shown]
        return display.print_json({**answer, "results": results})
    rows: list[tuple[object, ...]] = []
    for text, one in shown:
        rows.append((number(one["logprob"]), one["words"], one["unknown"], text))
        for token in one.get("tokens", ()):
            rows.append((number(token["logprob"]), "", "", f"  {token['token']}"))
    if rows:
        display.table(("logprob", "words", "unknown", "sentence"), rows)
    overall, known = (
        number(answer[k], ",.2f", "infinite") for k in ("perplexity", "perplexity_known")
    )
    return display.print_lines([f"perplexity {overall}, or {known} without unknown words"])


def _total(answers: list[Probabilities], end: bool) -> Probabilities:
    total = joined(answers, "results")
    logprobs = [answer["logprob"] for answer in answers]
    total["logprob"] = None if None in logprobs else sum(filter(None, logprobs))
    for field, skips_unknown in (("perplexity", False), ("perplexity_known", True)):
        parts = [
            (
                sum(
                    one["words"] + end - skips_unknown * one["unknown"] for one in answer["results"]
                ),
                answer.get(field),
            )
            for answer in answers
        ]
        logs = [
            n * math.log(value if isinstance(value, float) else math.inf) for n, value in parts if n
        ]
        mean = sum(logs) / sum(n for n, _ in parts) if logs else math.inf
        total[field] = math.exp(mean) if mean < math.inf else None
    return total  # type: ignore[no-any-return]


def rank(
    sentences: Sentences = None,
    files: Files = None,
    model: Model = None,
    context: Context = None,
    end: End = True,
    top_n: Annotated[int | None, typer.Option(help="Show only the best few.")] = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Order sentences by the model alone, best first. For a recogniser's lists, see rescore."""
    fields = given(model=model, context=context, end=end, top_n=top_n)
    answer = Client(url).rank(read_sentences(sentences, files, encoding), **fields)
    display.warn(answer["warnings"])
    if as_json:
        return display.print_json(answer)
    rows = [
        (f"{one['posterior']:.1%}", number(one["logprob"]), one["unknown"], one["text"])
        for one in answer["results"]
    ]
    return display.table(("posterior", "logprob", "unknown", "sentence"), rows)


def parse(
    sentences: Sentences = None,
    files: Files = None,
    model: Model = None,
    grammar: Annotated[
        Path | None, typer.Option(help="Rules or JSGF, in place of a model.")
    ] = None,
    start: Annotated[str | None, typer.Option(help="The symbol to start at.")] = None,
    normalize: Annotated[bool | None, typer.Option(help="Rescale the grammar's rules.")] = None,
    tokenizer: Annotated[TokenizerName | None, typer.Option(help="For --grammar.")] = None,
    trees: Annotated[int, typer.Option(help="How many best parses.")] = 1,
    count: Annotated[bool, typer.Option("--count", help="Count all parses.")] = False,
    prefix: Annotated[bool, typer.Option("--prefix", help="Show prefix probabilities.")] = False,
    chart: Annotated[bool, typer.Option("--chart", help="Show the Earley chart.")] = False,
    brackets: Annotated[bool, typer.Option("--brackets", help="Only trees, one a line.")] = False,
    timeout: Annotated[float | None, typer.Option(help="Seconds a sentence.")] = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Draw each sentence's best trees, or say where it fails."""
    wanted = {"count": count, "prefix": prefix, "chart": chart}
    fields = given(model=model, start=start, normalize=normalize, tokenizer=tokenizer)
    fields |= given(trees=trees, timeout=timeout, include=[name for name in wanted if wanted[name]])
    fields |= given(grammar=grammar and read_text(grammar, encoding))
    texts = read_sentences(sentences, files, encoding)
    answer = joined(in_batches(Client(url).parse, texts, 100, fields), "results")
    display.warn(answer["warnings"])
    if as_json:
        display.print_json(answer)
    elif brackets:
        for result in answer["results"]:
            display.print_lines([one["tree"] for one in result.get("parses", ())] or ["()"])
    else:
        for result in answer["results"]:
            _show_parse(result)
    if not all(result.get("accepted") for result in answer["results"]):
        raise typer.Exit(REJECTED)


def _show_parse(result: ParsedSentence) -> None:
    lines = [" ".join(result["tokens"])]
    if "error" in result:
        lines.append(result["error"]["detail"])
    elif "failure" in result:
        lines.append(_explained(result["failure"]))
    else:
        parses = f", {result['count']} parse(s)" if "count" in result else ""
        lines.append(f"logprob {number(result['logprob'])}{parses}")
    display.print_lines(lines)
    for one in result.get("parses", ()):
        display.print_lines(["", f"tree with logprob {number(one['logprob'])}"])
        display.draw_tree(one["tree"])
    if "prefix" in result:
        rows = zip(map(number, result["prefix"]), result["tokens"], strict=True)
        display.table(("prefix", "word"), rows)
    if "chart" in result:
        items = [
            (j, item["origin"], item["step"], item["item"])
            for j, column in enumerate(result["chart"])
            for item in column
        ]
        display.table(("column", "origin", "step", "item"), items)
    display.print_lines([""])


def _explained(failure: Failure) -> str:
    expected = ", ".join(one["token"] for one in failure["expected"][:10]) or "nothing"
    return f"rejected at word {failure['position'] + 1}, {failure['token']}. Expected: {expected}"


def next_(
    words: Opening = None,
    model: Model = None,
    top_n: Annotated[int, typer.Option("--top-n", "-n", help="How many words.")] = 10,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Suggest the likeliest next words."""
    answer = Client(url).next(" ".join(words or ()), **given(model=model, top_n=top_n))
    display.warn(answer["warnings"])
    if as_json:
        return display.print_json(answer)
    rows = [(f"{one['probability']:.5f}", one["token"]) for one in answer["results"]]
    return display.table(("probability", "word"), rows)


def generate(
    words: Opening = None,
    model: Model = None,
    count: Annotated[int, typer.Option("--count", "-n", help="How many sentences.")] = 1,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same text.")] = None,
    max_words: Annotated[int | None, typer.Option(help="Default: 100.")] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Sample sentences from a model."""
    fields = given(model=model, count=count, seed=seed, max_words=max_words)
    answer = Client(url).generate(" ".join(words or ()), **fields)
    display.warn(answer["warnings"])
    return display.print_json(answer) if as_json else display.print_lines(answer["sentences"])
