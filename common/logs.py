"""The log file, which takes the tracebacks that users are spared."""

import logging
from functools import cache
from logging.handlers import RotatingFileHandler

from common.folders import data_folder
from common.units import MB


@cache
def log_to_file() -> None:
    file = data_folder("logs") / "abreast.log"
    handler = RotatingFileHandler(file, maxBytes=2 * MB, backupCount=3, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
    logging.raiseExceptions = False  # A full disk must not print tracebacks about the log.
