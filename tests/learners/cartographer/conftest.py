import numba
import pytest


@pytest.fixture(autouse=True)
def _interpreted(monkeypatch):
    """Nothing is compiled for these few steps, and an index that is out of range is noticed."""
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
