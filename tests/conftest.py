import pytest

from linkage.spark.session import start_session


@pytest.fixture(scope="session")
def spark():
    session = start_session()
    yield session
    session.stop()
