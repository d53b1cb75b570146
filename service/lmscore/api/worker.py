"""gunicorn's threaded worker, made cheaper for busy callers and safe from idle ones."""

import select
import socket
from contextlib import suppress
from typing import Any

from gunicorn.http.unreader import SocketUnreader
from gunicorn.workers.gthread import _DEFER, ThreadWorker

_LINGER_MILLISECONDS = 5
# Threads that may wait for the rest of a request's headers. Past that, the oldest is cut off.
_MAX_UNFINISHED = 16

# gunicorn copies all that it has read ahead at each step, which slows large uploads.
SocketUnreader.max_body_chunk = 1 << 16


class LingeringWorker(ThreadWorker):  # type: ignore[misc]
    def init_process(self) -> None:
        self._unfinished: dict[Any, None] = {}
        super().init_process()

    def handle(self, conn: Any) -> Any:
        """Passing a kept connection to the main thread and back costs more than a score does.

        So while threads are plenty, one waits a moment for the next request.
        """
        if self._threads_are_scarce():
            return self._handle_sparingly(conn)
        while (kept := super().handle(conn)) is True:
            if not self.alive or self._threads_are_scarce() or not _has_data(conn):
                break
        return kept

    def handle_request(self, request: Any, conn: Any) -> Any:
        self._unfinished.pop(conn, None)
        return super().handle_request(request, conn)

    def _threads_are_scarce(self) -> bool:
        return bool(4 * self.nr_conns > self.cfg.threads)

    def _handle_sparingly(self, conn: Any) -> Any:
        if not (conn.initialized or conn.data_ready or _has_data(conn)):
            return _DEFER  # to the main thread, where gunicorn would first wait five seconds
        with suppress(OSError):
            if b"\r\n\r\n" not in conn.sock.recv(1 << 14, socket.MSG_PEEK | socket.MSG_DONTWAIT):
                self._unfinished[conn] = None
                for oldest in list(self._unfinished)[:-_MAX_UNFINISHED]:
                    self._unfinished.pop(oldest, None)
                    oldest.sock.shutdown(socket.SHUT_RD)
        try:
            return super().handle(conn)
        finally:
            self._unfinished.pop(conn, None)


def _has_data(conn: Any) -> bool:
    poller = select.poll()
    poller.register(conn.sock, select.POLLIN)
    return bool(poller.poll(_LINGER_MILLISECONDS))
