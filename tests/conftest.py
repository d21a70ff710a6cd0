import os

import pytest

from linkage.spark.session import start_session

os.environ["LINKAGE_NO_ARCHIVE"] = "1"  # the tests leave no process behind


@pytest.fixture(scope="session")
def spark():
    session = start_session()
    yield session
    session.stop()
