"""The log file, which takes the tracebacks that users are spared."""

import logging
from functools import cache
from logging.handlers import RotatingFileHandler

from common.folders import data_folder
from common.units import MB


@cache
def log_to_file() -> None:
    logging.raiseExceptions = False  # A full disk must not print tracebacks about the log.
    try:
        file = data_folder("logs") / "abreast.log"
        handler: logging.Handler = RotatingFileHandler(file, "a", 2 * MB, 3, "utf-8")
    except OSError:  # Whatever needs that folder will say so.
        handler = logging.NullHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
