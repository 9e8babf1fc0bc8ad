import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _digests_overflow():
    """As they do in an interpreted kernel."""
    with np.errstate(over="ignore"):
        yield
