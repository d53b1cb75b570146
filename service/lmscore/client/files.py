"""What the client uploads, and where it writes a download."""

import gzip
import io
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, cast


def uploads(
    field: str, source: list[Any], encoding: str, opened: ExitStack
) -> Iterator[tuple[str, IO[bytes] | bytes]]:
    if texts := [one for one in source if isinstance(one, str)]:
        lines = texts if len(source) == 1 else (" ".join(text.splitlines()) for text in texts)
        yield field, "\n".join(lines).encode(encoding)
    for one in source:
        if isinstance(one, os.PathLike):
            yield Path(one).name, opened.enter_context(Path(one).open("rb"))  # noqa: SIM115
        elif not isinstance(one, str):
            # httpx would announce the size on disk, which is not what gzip.open() gives.
            unpacks = hasattr(one, "peek") and not isinstance(
                one, io.BufferedReader | io.BufferedRandom
            )
            file: Any = SimpleNamespace(read=one.read) if unpacks else one
            yield Path(str(getattr(one, "name", ""))).name or field, file


@contextmanager
def writing(to: os.PathLike[str] | str | IO[bytes]) -> Iterator[IO[bytes]]:
    if not isinstance(to, str | os.PathLike):
        yield to
    elif Path(to).exists() and not Path(to).is_file():  # a pipe or a device
        with Path(to).open("wb") as file:
            yield file
    else:
        target, zipped = Path(to).resolve(), Path(to).suffix == ".gz"
        partial = target.with_name(f"{target.name}.{secrets.token_hex(4)}.part")
        try:
            with gzip.open(partial, "wb", 3) if zipped else partial.open("wb") as file:
                yield cast(IO[bytes], file)
            partial.replace(target)
        except OSError as error:
            error.filename = os.fspath(to)
            raise
        finally:
            partial.unlink(missing_ok=True)
