import gc
import sys

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from mass.cli import app
from mass.errors import MazeError

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# Compiling makes objects by the million, and the collector would walk them over and over.
gc.set_threshold(200_000, 20, 100)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a `mass` command in a scratch folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def invoke(*arguments, stdin=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin)
        if result.exception and not isinstance(result.exception, SystemExit | MazeError):
            raise result.exception
        return result

    yield invoke
    # Another test may give its own agent the same name.
    for source in tmp_path.glob("*.py"):
        sys.modules.pop(source.stem, None)
