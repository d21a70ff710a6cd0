import pyarrow as pa
import pytest
from kernel import records_of

from udfs.block.derivations import DERIVATIONS
from udfs.block.keys import pass_keys
from udfs.block.parts import Derivation, KeyPart

SOUNDEX = (
    "ANDERSON A536, ANDERSEN A536, BERGMANS B625, BRIGHMA B625, BIRK B620, BERQUE B620, "
    "BIRCK B620, FISHER F260, FISCHER F260, LAVOIE L100, LEVOY L100, LLWELLYN L450, "
    "ASHCRAFT A261, TYMCZAK T522, PFISTER P236"
)
# Not truncated. jellyfish departs from the published rules on FISCHER and BROWN.
NYSIIS = (
    "ANDERSON ANDARSAN, ANDERSEN ANDARSAN, BERGMANS BARGNAN, BRIGHMA BRAGN, BIRK BARC, "
    "BERQUE BARG, BIRCK BARC, FISHER FASAR, LAVOIE LAVY, LEVOY LAFY, LLWELLYN LWALYN, "
    "KNIGHT NAGT, MACDONALD MCDANALD, SCHMIDT SNAD, PHILLIPS FALAP, SMITH SNAT, SMYTH SNYT, "
    "EVANS EVAN, WATKINS WATCAN, JOHNSON JANSAN, MITCHELL MATCAL"
)


@pytest.mark.parametrize(("function", "table"), [("soundex", SOUNDEX), ("nysiis", NYSIIS)])
def test_published_codes(function, table):
    names, codes = zip(*(entry.split() for entry in table.split(", ")), strict=True)
    assert DERIVATIONS[function](pa.array(names), "").to_pylist() == list(codes)


@pytest.mark.parametrize("function", ["soundex", "nysiis", "metaphone"])
def test_values_without_a_code_block_only_with_their_equals(function):
    records = records_of(["李", "王", "ИВАН", "123", "456", "李", None, ""])
    [keys] = pass_keys(records, ((KeyPart(0, Derivation(function)),),)).tolist()
    assert len({0, *keys[:5]}) == 6
    assert keys[5:] == [keys[0], 0, 0]


def test_wildcard():
    records = records_of(["SMITH", "SMYTH", "SNITH", "SMITHS", "SMITE", None])
    [keys] = pass_keys(records, ((KeyPart(0, Derivation("wildcard", "??*?h")),),)).tolist()
    assert 0 != keys[0] == keys[1] != keys[2] != 0
    assert keys[3:] == [0, 0, 0]


def test_parts_of_a_key_do_not_run_together_or_change_places():
    records = records_of(["AB", "A", "C", "X", "Y"], ["C", "BC", "AB", "X", "Y"])
    [keys] = pass_keys(records, ((KeyPart(0), KeyPart(1)),)).tolist()
    assert len({0, *keys}) == 6
