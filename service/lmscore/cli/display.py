"""Output for people. Results go to standard output, and everything else to standard error."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import orjson
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

if TYPE_CHECKING:
    from rich.progress import Progress

out, aside = Console(soft_wrap=True), Console(stderr=True, soft_wrap=True)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MAX_TREE_DEPTH = 60


def plain(value: object) -> str:
    """A text that cannot steer the terminal or break a line."""
    text = str(value)
    return text if text.isprintable() else _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def number(value: float | None, form: str = ".3f", missing: str = "-inf") -> str:
    return missing if value is None else format(value, form)


def print_json(value: Any) -> None:
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{plain(line)}\n" for line in lines)


def remark(text: str, style: str = "") -> None:
    aside.print(Text(plain(text), style))


def complain(text: str) -> None:
    remark(f"error: {text}", "red")


def warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        remark(f"warning: {warning}", "yellow")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], to: Console = out) -> None:
    """Numbers come first, aligned right, and the last column is text of any length.

    rich's own tables take a millisecond a row, and cut long text.
    """
    cells = [[plain(cell) for cell in row] for row in (headings, *rows)]
    *numbers, texts = zip(*cells, strict=True)
    lines = list(map("  ".join, zip(*map(_aligned, numbers), texts, strict=True)))
    to.print(Text(lines[0].rstrip(), "bold"))
    to.file.writelines(f"{line.rstrip()}\n" for line in lines[1:])


def _aligned(column: Sequence[str]) -> Iterator[str]:
    widths = {cell: cell_len(cell) for cell in set(column)}
    widest = max(widths.values())
    return (" " * (widest - widths[cell]) + cell for cell in column)


def draw_tree(bracketed: str) -> None:
    """A word stands on the line of its label, where it is the label's only child."""
    from rich.tree import Tree

    path = [Tree("", hide_root=True)]
    for label, only, close, word in re.findall(
        r"\(([^\s()]+)(?: ([^\s()]+)\))?|(\))|([^\s()]+)", plain(bracketed)
    ):
        if close:
            path.pop()
        else:
            node = path[-1].add(Text.assemble((label, "cyan"), " " * bool(only), only or word))
            path += [node] * bool(label and not only)
        if len(path) > min(_MAX_TREE_DEPTH, out.width // 4 - 4):
            print_lines([bracketed])
            return
    out.print(path[0], soft_wrap=False)


@contextmanager
def progress() -> Iterator["Progress"]:
    """Shown on a terminal only, and gone when the work is done."""
    from rich.progress import Progress

    with Progress(
        console=aside, transient=True, disable=not aside.is_terminal, redirect_stdout=False
    ) as bars:
        yield bars
