import pyarrow as pa
import pytest

from linkage.errors import InputError
from linkage.standardise.dates import settle_order
from udfs.clean import DateEvidence, date_evidence


def settled(*values):
    chunks = (date_evidence(pa.array([value], pa.string())) for value in values)
    return settle_order(sum(chunks, DateEvidence()), "a.csv, dob")


def test_the_data_settles_the_order():
    assert settled("01/02/1980", "13/02/1980") is True
    assert settled("01/02/1980", "02/13/1980") is False
    assert settled("1980-01-02", "02/02/1980", None) is None


@pytest.mark.parametrize(
    "values",
    [
        ["01/02/1980"],
        ["01/02/1980", "13/02/1980", "02/13/1980"],
        ["85/03/12", "71/01/30", "15/03/12"],
    ],
)
def test_doubt_asks_for_a_format(values):
    with pytest.raises(InputError, match=r"a\.csv, dob: .*State the format"):
        settled(*values)
