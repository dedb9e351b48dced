"""`abreast eval`."""


def evaluate() -> None:
    """Score models on your own questions, and name the one to run."""
