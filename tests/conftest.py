import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("ALSOBOUGHT_EXAMPLES", 100)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("ALSOBOUGHT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip(
            "set ALSOBOUGHT_DATA to the folder of public data sets (see docs/development.md)"
        )
    return Path(folder)


@pytest.fixture
def file(tmp_path):
    def write(content, name="orders.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def cli():
    def run(*args, status=0, **kwargs):
        command = [sys.executable, "-m", "alsobought", *map(str, args)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **kwargs)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def grocer():
    """The lines of a sample shop that is just large enough for the ranker."""
    import alsobought as ab

    return ab.sample_shop(customers=400)


def pytest_collection_modifyitems(items):
    """Start the longest file first, so that the other worker does the rest beside it."""
    items.sort(key=lambda item: item.path.name != "test_spark.py")
