"""gunicorn's threaded worker, made cheaper for a caller that sends request after request."""

import select
from typing import Any

from gunicorn.http.unreader import SocketUnreader
from gunicorn.workers.gthread import ThreadWorker

_LINGER_MILLISECONDS = 5

# gunicorn copies all that it has read ahead at each step, which made uploads four times as slow.
SocketUnreader.max_body_chunk = 1 << 16


class LingeringWorker(ThreadWorker):  # type: ignore[misc]
    def handle(self, conn: Any) -> Any:
        """Passing a kept connection to the main thread and back costs more than a score does.

        So a thread waits a moment for the next request, if threads are not scarce.
        """
        while (kept := super().handle(conn)) is True:
            if not self.alive or 2 * self.nr_conns > self.cfg.threads:
                break
            poller = select.poll()
            poller.register(conn.sock, select.POLLIN)
            if not poller.poll(_LINGER_MILLISECONDS):
                break
        return kept
