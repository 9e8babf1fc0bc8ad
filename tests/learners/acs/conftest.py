from tests.learners.xcs.conftest import _digests_overflow  # noqa: F401
