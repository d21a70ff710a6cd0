import numpy as np
import pytest
from people import links, run, table


@pytest.mark.parametrize("agreeing", [0.1, 1.0])
def test_a_second_field_does_not_make_equal_names_look_like_chance(agreeing):
    rng = np.random.default_rng(1)
    names = ["".join(rng.choice(list("ABCDEFGHIKLMNOPRSTU"), 9)) for _ in range(700)]
    kinds = rng.choice(list("UVWXYZ"), 700)
    later = np.where(rng.random(700) < agreeing, kinds, rng.choice(list("UVWXYZ"), 700))
    first, second = (list(zip(names, own, strict=True)) for own in (kinds, later))
    tables = {
        "a": table("name kind", *first[:400]),
        "b": table("name kind", *second[:100], *second[400:]),
    }
    result = run(tables, {"name": "business_name", "kind": "category"}, [["name"], ["kind"]], "ab")
    assert links(result) == {(str(number), str(number)) for number in range(100)}
