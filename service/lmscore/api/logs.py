"""One JSON object a line on standard error. No line holds a key or a caller's text."""

import logging
import sys

import orjson
import structlog
from structlog.typing import Processor

_STAMPS: list[Processor] = [
    structlog.processors.add_log_level,
    structlog.processors.TimeStamper("iso", key="time"),
]


def configure_logs() -> None:
    structlog.configure(
        processors=[*_STAMPS, structlog.processors.JSONRenderer(orjson.dumps)],
        logger_factory=structlog.BytesLoggerFactory(sys.stderr.buffer),
        cache_logger_on_first_use=True,
    )


class GunicornFormatter(structlog.stdlib.ProcessorFormatter):
    def __init__(self) -> None:
        super().__init__(structlog.processors.JSONRenderer(), foreign_pre_chain=_STAMPS)

    def format(self, record: logging.LogRecord) -> str:
        # These two quote the request, and with it a query or a key.
        for opening in ("Invalid request from", "Error handling request"):
            if str(record.msg).startswith(opening):
                record.msg, record.args = opening.removesuffix(" from"), ()
        if record.exc_info and record.exc_info[0]:
            record.msg, record.exc_info = f"{record.msg} ({record.exc_info[0].__name__})", None
        return super().format(record)
