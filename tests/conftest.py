import os
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from packaging.requirements import Requirement

from treeviz.cli import cli

matplotlib.use("agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "spark" in item.fixturenames:  # one worker runs them all, so that Java starts once
            item.add_marker(pytest.mark.xdist_group("spark"))
        if item.get_closest_marker("sklearn_1_10"):
            item.add_marker(pytest.mark.needs("scikit-learn>=1.10"))
    config.hook.pytest_deselected(items=list(filter(needs_newer_library, items)))
    items[:] = [item for item in items if not needs_newer_library(item)]


def needs_newer_library(item):
    needs = (Requirement(mark.args[0]) for mark in item.iter_markers("needs"))
    return not all(need.specifier.contains(version(need.name), prereleases=True) for need in needs)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI installs everything, so a skip there is a failure. Only the corpus is not ours to ship."""
    report = yield
    lacks_corpus = "corpus" in item.fixturenames and not os.environ.get("TREEVIZ_CORPUS")
    if report.skipped and os.environ.get("CI") and not lacks_corpus:
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def corpus():
    """The folder of files that other people saved."""
    folder = os.environ.get("TREEVIZ_CORPUS")
    if not folder:
        pytest.skip("TREEVIZ_CORPUS does not name a folder of third-party files")
    return Path(folder)


@pytest.fixture(scope="session")
def program():
    """Finds a system program, or skips the test."""

    def find(name):
        return shutil.which(name) or pytest.skip(f"{name} is not installed")

    return find


@pytest.fixture(scope="session")
def spark(program, tmp_path_factory):
    """A Spark session on one core of this machine, which listens on loopback only."""
    program("java")
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # short runs start sooner
        "spark.python.authenticate.socketTimeout": "120s",  # a busy machine starts workers slowly
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture
def run():
    """Runs the command line in this process. An unexpected exception fails the test."""

    def run(*arguments, input=None):
        return CliRunner().invoke(cli, list(map(str, arguments)), input, catch_exceptions=False)

    return run


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
