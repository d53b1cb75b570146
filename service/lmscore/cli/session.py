"""What the commands share: common options, the client, input files and exit codes."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from lmscore.cli import display
from lmscore.errors import InvalidError, LmscoreError
from lmscore.text.files import Budget, from_file, known_encoding

STANDARD_INPUT = Path("-")
REJECTED, BAD_INPUT, UNAVAILABLE = 1, 2, 5
_EXIT_CODES = {404: 3, 401: 4, 403: 4, 429: UNAVAILABLE, 500: UNAVAILABLE, 503: UNAVAILABLE}

Model = Annotated[str | None, typer.Option("--model", "-m", help="NAME or NAME@VERSION.")]
Url = Annotated[str | None, typer.Option(help="Default: LMSCORE_URL, or http://127.0.0.1:8000.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the service's answer as JSON.")]
Encoding = Annotated[str, typer.Option(help="Of the files.")]


def reporting(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except LmscoreError as error:
            display.complain(str(error))
            raise typer.Exit(_EXIT_CODES.get(error.status, BAD_INPUT)) from None
        except BrokenPipeError:
            raise  # typer ends quietly
        except OSError as error:
            display.complain(f"{error.filename or 'Output'}: {error.strerror}.")
            raise typer.Exit(BAD_INPUT) from None

    return run


def given(**fields: Any) -> dict[str, Any]:
    """Options that were left out are not sent, so that the service's defaults apply."""
    return {name: value for name, value in fields.items() if value is not None}


@contextmanager
def seekable(path: Path) -> Iterator[IO[bytes]]:
    """A file; or a copy of standard input or a pipe."""
    if path == STANDARD_INPUT and sys.stdin.isatty():
        display.remark("Reading from the keyboard. End with Ctrl-D.")
    with sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb") as file:
        if path != STANDARD_INPUT and file.seekable():
            yield file
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                copy.seek(0)
                yield copy


def read_text(path: Path, encoding: str) -> str:
    """Plain or gzip, with any line ends, as the service reads an upload."""
    try:
        known_encoding(encoding)
    except ValueError as error:
        raise InvalidError(f"--encoding: {error}.") from None
    with seekable(path) as file:
        return from_file(str(path), file, encoding, Budget(sys.maxsize)).read()


def read_sentences(typed: list[str] | None, files: list[Path] | None, encoding: str) -> list[str]:
    sentences = list(typed or [])
    dotted = (one for one in sentences if Path(one[:200]).suffix)
    if mistaken := list(filter(os.path.isfile, dotted)):  # Path.is_file raises for a long name
        raise InvalidError(f"{mistaken[0]} is a file. To read its lines, put --file before it.")
    for path in files or ([] if typed else [STANDARD_INPUT]):
        sentences += filter(str.strip, read_text(path, encoding).split("\n"))
    if not sentences:
        raise InvalidError("There are no sentences. Give them as arguments, or one a line.")
    return sentences
