"""The state of a pair in each field."""

from typing import NamedTuple

import numpy as np

from udfs.compare.levels import RARITIES, Comparison, Measure
from udfs.compare.quantities import (
    day_month_swapped,
    day_number,
    first_of_january,
    kilometres,
    percent_apart,
    shared_date_parts,
)
from udfs.compare.signatures import SHORTEST_TRUNCATION, is_screened, may_be_near
from udfs.compare.strings import bigram, census, common_prefix, edit_distance, jaro, jaro_winkler
from udfs.compare.vocabulary import Vocabulary
from udfs.compare.words import abbreviates, jaccard, share_word, token_cosine
from udfs.jit import compiled, hot, inlined, slicing
from udfs.spelling.similarity import string_sim

RARE_SPELLING_GAP = 5  # a value 2**5 times rarer than its neighbour is taken for a slip
FIELD = np.dtype(
    [
        (name, np.int32)
        for name in ("levels", "keys", "missing", "screens", "unscreened", "swaps_with", "swapped")
    ]
)
LEVEL = np.dtype(
    [
        ("bounds", np.float64, 2),
        ("measures", np.int32, 2),  # 0: no second test
        ("screened", np.int32),
        ("has_rarity", np.int32),
    ]
)


class Rules(NamedTuple):
    """The comparisons as arrays."""

    fields: np.ndarray  # (fields,) of FIELD
    levels: np.ndarray  # (fields, most levels) of LEVEL


def compile_rules(comparisons: tuple[Comparison, ...]) -> Rules:
    most = max((len(comparison.level_names) for comparison in comparisons), default=0)
    fields, levels = np.zeros(len(comparisons), FIELD), np.zeros((len(comparisons), most), LEVEL)
    for number, comparison in enumerate(comparisons):
        names, field, own = comparison.level_names, fields[number], levels[number]
        own["has_rarity"][: len(names)] = comparison.level_has_rarity
        for level, tests in enumerate(comparison.levels, 1):
            own["screened"][level] = is_screened(tests, comparison.reading)
            own["measures"][level, : len(tests)] = [test.measure for test in tests]
            own["bounds"][level, : len(tests)] = [test.bound for test in tests]
        field["levels"], field["keys"] = len(names), len(comparison.derived_keys)
        field["missing"], field["screens"] = comparison.missing, own["screened"].any()
        field["swapped"] = names.index("swapped") if "swapped" in names else 0
        field["swaps_with"] = comparison.swaps_with if field["swapped"] else -1
        tried = (own["measures"][:, 0] != Measure.SWAPPED) & (own["screened"] == 0)
        field["unscreened"] = 1 + tried[1 : len(names)].argmax()
    return Rules(fields, levels)


@compiled
def pair_states(
    vocabulary: Vocabulary, rules: Rules, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """(pairs, fields) uint16."""
    states = np.empty((len(left), len(rules.fields)), np.uint16)
    for pair in range(len(left)):
        compare_records(vocabulary, rules, left[pair], right[pair], states[pair])
    return states


@hot
def compare_records(
    vocabulary: Vocabulary, rules: Rules, left: int, right: int, states: np.ndarray
) -> None:
    a, b = vocabulary.codes[left], vocabulary.codes[right]
    for field in range(len(rules.fields)):
        level = _level(vocabulary, rules, field, a[field], b[field])
        states[field] = _state(vocabulary, rules, field, level, a[field], b[field])
    for field in range(len(rules.fields)):
        if rules.fields[field]["swaps_with"] >= 0:
            _notice_swap(vocabulary, rules, field, a, b, states)


@inlined
def _notice_swap(
    vocabulary: Vocabulary,
    rules: Rules,
    given: int,
    a: np.ndarray,
    b: np.ndarray,
    states: np.ndarray,
) -> None:
    """When one record's given name is the other's surname, compare the two names left over."""
    values, surname = vocabulary.values, rules.fields[given]["swaps_with"]
    if _agrees(rules, given, states[given]) or _agrees(rules, surname, states[surname]):
        return
    if values[a[given]]["hash"] > values[b[given]]["hash"]:
        a, b = b, a  # both names may have crossed, and records arrive in no order
    if values[a[given]]["hash"] != values[b[surname]]["hash"] or values[a[given]]["hash"] == 0:
        a, b = b, a
    if values[a[given]]["hash"] != values[b[surname]]["hash"] or values[a[given]]["hash"] == 0:
        return
    swapped = rules.fields[given]["swapped"]
    rarity = max(values[a[given]]["rarity"], values[b[surname]]["rarity"])
    states[given] = (swapped << rules.fields[given]["keys"]) * RARITIES + rarity
    level = _level(vocabulary, rules, surname, a[surname], b[given])
    states[surname] = _state(vocabulary, rules, surname, level, a[surname], b[given])


@inlined
def _agrees(rules: Rules, field: int, state: int) -> bool:
    return state < ((rules.fields[field]["levels"] - 1) << rules.fields[field]["keys"]) * RARITIES


@inlined
def _state(vocabulary: Vocabulary, rules: Rules, field: int, level: int, a: int, b: int) -> int:
    if level < 0:
        return rules.fields[field]["missing"]
    outcome = level
    for slot in range(rules.fields[field]["keys"]):
        key = vocabulary.derived_keys[a, slot]
        outcome = 2 * outcome + (key != 0 and key == vocabulary.derived_keys[b, slot])
    # Of two spellings the commoner is more likely the real one.
    rarity = max(vocabulary.values[a]["rarity"], vocabulary.values[b]["rarity"])
    return outcome * RARITIES + rarity * rules.levels[field, level]["has_rarity"]


@inlined
def _level(vocabulary: Vocabulary, rules: Rules, field: int, code_a: int, code_b: int) -> int:
    """The first level that two values reach, or -1 if one is missing."""
    a, b = vocabulary.values[code_a], vocabulary.values[code_b]
    if a["hash"] == 0 or b["hash"] == 0:
        return -1
    if a["hash"] == b["hash"]:
        return 0
    near = may_be_near(
        a["signature"] & b["signature"], a["need"] + b["need"], a["tags"] & b["tags"]
    )
    first, last = (
        1 if near else rules.fields[field]["unscreened"],
        rules.fields[field]["levels"] - 1,
    )
    if first == last:
        return last
    if a["hash"] > b["hash"]:
        a, b = b, a  # some measures are not symmetric, and records arrive in no order
    return _first_level(vocabulary, rules.levels[field], first, last, near, a, b)


@hot
def _first_level(
    vocabulary: Vocabulary,
    levels: np.ndarray,
    first: int,
    last: int,
    near: bool,
    a: np.void,
    b: np.void,
) -> int:
    similarity, known = 0.0, 0  # a ladder of bounds on one similarity computes it once
    for number in range(first, last):
        level = levels[number]
        holds = near or not level["screened"]
        for test in range(2):
            measure, bound = level["measures"][test], level["bounds"][test]
            if not holds or measure == 0:
                break
            if measure >= Measure.NICKNAME.value:
                holds = _is(vocabulary, measure, a, b)
            elif measure >= Measure.LEVENSHTEIN.value:
                holds = _distance(vocabulary, measure, bound, a, b) <= bound + 1e-9
            else:
                if measure != known:
                    similarity, known = _similarity(vocabulary, measure, a, b), measure
                holds = similarity >= bound - 1e-9
        if holds:
            return number
    return last


@slicing
def _span(array: np.ndarray, value: np.void) -> np.ndarray:
    return array[value["start"] : value["start"] + value["length"]]


@inlined
def _similarity(vocabulary: Vocabulary, measure: int, a: np.void, b: np.void) -> float:
    x, y, work = _span(vocabulary.characters, a), _span(vocabulary.characters, b), vocabulary.work
    if measure == Measure.JARO_WINKLER.value:
        return jaro_winkler(x, y, work)
    if measure == Measure.TOKENS.value:
        weights = vocabulary.word_weights
        return token_cosine(x, y, _span(weights, a), _span(weights, b), work)
    if measure == Measure.DATE_PARTS.value:
        return shared_date_parts(int(a["number"]), int(b["number"]))
    if measure == Measure.PREFIX.value:
        return common_prefix(x, y)
    if measure == Measure.JARO.value:
        return jaro(x, y, work)
    if measure == Measure.CENSUS.value:
        return census(x, y, work)
    if measure == Measure.BIGRAM.value:
        return bigram(x, y, work)
    if measure == Measure.STRING_SIM.value:
        return string_sim(x, y)
    return jaccard(x, y, work)


@inlined
def _distance(vocabulary: Vocabulary, measure: int, bound: float, a: np.void, b: np.void) -> float:
    if measure <= Measure.DAMERAU.value:
        x, y = _span(vocabulary.characters, a), _span(vocabulary.characters, b)
        return edit_distance(x, y, int(bound), measure == Measure.DAMERAU.value, vocabulary.work)
    if measure == Measure.YEARS.value:
        return abs(int(a["number"]) // 10_000 - int(b["number"]) // 10_000)
    if measure == Measure.DAYS.value:
        return abs(day_number(int(a["number"])) - day_number(int(b["number"])))
    if measure == Measure.DIFFERENCE.value:
        return abs(a["number"] - b["number"])
    if measure == Measure.PERCENT.value:
        return percent_apart(a["number"], b["number"])
    return kilometres(a["number"], a["longitude"], b["number"], b["longitude"])


@inlined
def _is(vocabulary: Vocabulary, measure: int, a: np.void, b: np.void) -> bool:
    x, y = _span(vocabulary.characters, a), _span(vocabulary.characters, b)
    if measure == Measure.NICKNAME.value:
        return vocabulary.nicknames[a["nickname"], b["nickname"]]
    if measure == Measure.RARE_SPELLING.value:
        gap = abs(a["rarity"] - b["rarity"])
        return min(a["rarity"], b["rarity"]) == 0 or gap >= RARE_SPELLING_GAP
    if measure == Measure.INITIAL.value:
        return min(len(x), len(y)) == 1 and x[0] == y[0]
    if measure == Measure.TRUNCATION.value:
        return common_prefix(x, y) == min(len(x), len(y)) >= SHORTEST_TRUNCATION
    if measure == Measure.ABBREVIATION.value:
        return abbreviates(x, y, vocabulary.work)
    if measure == Measure.SHARED_WORD.value:
        return share_word(x, y, vocabulary.work)
    if measure == Measure.DAY_MONTH_SWAP.value:
        return day_month_swapped(int(a["number"]), int(b["number"]))
    if measure == Measure.FIRST_OF_JANUARY.value:
        return first_of_january(int(a["number"]), int(b["number"]))
    if measure == Measure.SAME_BIRTHDAY.value:
        return int(a["number"]) % 10_000 == int(b["number"]) % 10_000
    return False  # a swap involves two fields: see _notice_swap
