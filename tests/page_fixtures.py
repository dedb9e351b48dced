"""The fixtures of the tests that drive pages."""

import pytest

from tests.browser import chromium


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched
