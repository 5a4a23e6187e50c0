"""The standard `logging` module, written to `TENON_LOG` under the plugin's id."""

import logging

from wit_world.imports import log

from ._errors import encodable

_LEVELS = [(logging.ERROR, log.Level.ERROR), (logging.WARNING, log.Level.WARN), (logging.INFO, log.Level.INFO)]


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = next((level for least, level in _LEVELS if record.levelno >= least), log.Level.DEBUG)
        log.write(level, encodable(self.format(record)))


def send_logs_to_kernel() -> None:
    """Every level is sent, since the user's filter decides what shows."""
    logging.basicConfig(level=logging.DEBUG, format="%(message)s", handlers=[_Handler()])
