"""A request's fields, from JSON, a multipart form or a query."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any
from urllib.parse import parse_qsl
from wsgiref.types import WSGIEnvironment

from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import MultiPartParser
from werkzeug.http import parse_options_header

from lmscore.api.bodies import Body
from lmscore.api.validation import Kind, from_fields, from_json
from lmscore.errors import InvalidError, LimitError, UnavailableError, UnreadableError, quoted
from lmscore.settings import Limits
from lmscore.text.files import Budget, from_file
from lmscore.training.options import TrainRequest
from lmscore.training.task import Upload

MAX_PARTS = 500
BODY = "lmscore.body"  # in the WSGI environment
_MAX_FIELD_BYTES = 4 << 20
FILE_FIELDS = ("text", "sentences", "arpa", "grammar", "trees", "bundle", "held_out")
Pairs = list[tuple[str, str]]


def read_request(kind: type[Kind], environ: WSGIEnvironment, limits: Limits) -> Kind:
    if environ["REQUEST_METHOD"] != "POST":
        return from_fields(kind, _query(environ))
    body = _body(environ, "max_body_bytes", limits.max_body_bytes)
    if not _is_multipart(environ):
        return from_json(kind, body.read_all())
    with _multipart(environ, body) as (fields, uploads):
        budget = Budget(limits.max_body_bytes, "max_body_bytes")
        for upload in uploads:
            text = from_file(upload.name, upload.file, "utf-8", budget).read()
            is_list = upload.field in ("sentences", "hypotheses")
            values = filter(str.strip, text.split("\n")) if is_list else [text]
            fields += [(upload.field, value) for value in values]
    return from_fields(kind, fields)


@contextmanager
def training_request(
    environ: WSGIEnvironment, limits: Limits
) -> Iterator[tuple[TrainRequest, list[Upload]]]:
    if not _is_multipart(environ):
        yield read_request(TrainRequest, environ, limits), []
        return
    body = _body(environ, "max_upload_bytes", limits.max_upload_bytes)
    with _multipart(environ, body) as (fields, uploads):
        for name, _ in fields:
            if name in FILE_FIELDS:
                raise InvalidError(
                    f"{name} is not a file. With curl, put an @ before its path: -F {name}=@FILE."
                )
        for upload in uploads:
            if upload.field not in FILE_FIELDS:
                raise InvalidError(
                    f"{quoted(upload.field)} is an unknown field for a file. "
                    f"Files go in {', '.join(FILE_FIELDS)}."
                )
        yield from_fields(TrainRequest, fields, (upload.field for upload in uploads)), uploads


def _body(environ: WSGIEnvironment, setting: str, max_bytes: int) -> Body:
    if environ["QUERY_STRING"]:
        raise InvalidError("A POST takes its fields in the body. Move them there from the query.")
    body: Body = environ[BODY]
    body.limit(setting, max_bytes)
    return body


def _is_multipart(environ: WSGIEnvironment) -> bool:
    return bool(environ.get("CONTENT_TYPE", "")[:10].lower() == "multipart/")


def _query(environ: WSGIEnvironment) -> Pairs:
    try:
        query = environ["QUERY_STRING"].encode("latin-1").decode()
        return parse_qsl(query, keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise UnreadableError("The query is not UTF-8. Encode it as UTF-8.") from None


@contextmanager
def _multipart(environ: WSGIEnvironment, body: Body) -> Iterator[tuple[Pairs, list[Upload]]]:
    """Files have no name on disk, so nothing is left behind whatever happens to the process."""
    with ExitStack() as files:

        def new_file(*_: Any, **__: Any) -> IO[bytes]:
            return files.enter_context(tempfile.TemporaryFile())

        boundary = parse_options_header(environ["CONTENT_TYPE"])[1].get("boundary", "")
        parser = MultiPartParser(
            new_file,
            _MAX_FIELD_BYTES,
            buffer_size=1 << 18,
            max_form_parts=MAX_PARTS,
        )
        try:
            fields, parts = parser.parse(body, boundary.encode("latin-1"), None)  # type: ignore[arg-type]
        except ValueError:
            raise UnreadableError(
                "The multipart body is cut or malformed, so nothing was done. Send it again."
            ) from None
        except RequestEntityTooLarge:
            raise LimitError(
                f"A form is limited to {MAX_PARTS} parts, and to {_MAX_FIELD_BYTES:,} bytes in a "
                "field that is not a file. Join some files together."
            ) from None
        except OSError as error:
            with suppress(OSError):
                files.close()
            raise UnavailableError(
                f"The service could not keep the upload ({error.strerror}). Free space in TMPDIR."
            ) from None
        pairs = list(fields.items(multi=True))
        if name := next((name for name, value in pairs if "\ufffd" in value), None):
            raise UnreadableError(f"The field {quoted(name)} is not UTF-8. Encode it as UTF-8.")
        uploads = [
            Upload(name, part.filename or "", part.stream) for name, part in parts.items(multi=True)
        ]
        yield pairs, uploads
