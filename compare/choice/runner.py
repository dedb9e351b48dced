"""An evaluation in the background."""

from compare.speed.runner import SpeedTests
from history.database import Database


class Evaluations:
    def __init__(self, speed_tests: SpeedTests, database: Database) -> None:
        self.speed_tests, self.database = speed_tests, database

    def close(self) -> None:
        pass
