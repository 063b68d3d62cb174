import pytest

from tests.outputs import engines


@pytest.fixture(scope="session")
def sqlite():
    with engines.sqlite() as database:
        yield database


@pytest.fixture(scope="session")
def duck():
    with engines.duck() as database:
        yield database


@pytest.fixture(scope="session")
def postgresql():
    with engines.postgresql() as database:
        yield database


@pytest.fixture(scope="session")
def mysql():
    with engines.mysql() as database:
        yield database


@pytest.fixture(scope="session")
def in_spark(spark):
    return engines.Spark(spark)
