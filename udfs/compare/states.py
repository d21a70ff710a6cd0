"""The state of a pair in each field."""

from typing import NamedTuple

import numpy as np

from udfs.compare.levels import RARITIES, Comparison, Group, Measure
from udfs.compare.quantities import (
    day_month_swapped,
    day_number,
    first_of_january,
    kilometres,
    percent_apart,
    shared_date_parts,
)
from udfs.compare.signatures import (
    BY_LETTERS,
    BY_PARTS,
    BY_TAGS,
    EDITS,
    SHORTEST_TRUNCATION,
    dates_may_be_near,
    is_screened,
    letters_may_be_near,
    screen_of,
)
from udfs.compare.strings import bigram, census, common_prefix, edit_distance, jaro, jaro_winkler
from udfs.compare.vocabulary import Vocabulary
from udfs.compare.words import abbreviates, jaccard, share_word, token_cosine
from udfs.intrinsics import popcount, prefetch
from udfs.jit import hot, inlined, pasted
from udfs.spelling.phonetic import FORM_WEIGHTS
from udfs.spelling.similarity import string_sim

RARE_SPELLING_GAP = 5  # a value 2**5 times rarer than its neighbour is taken for a slip
PAIRS_AT_ONCE = 2048
PAIRS_AHEAD = 6
FIELD = np.dtype(
    [
        ("screen", np.int32),
        ("levels", np.int32),
        ("keys", np.int32),  # derived ones
        ("missing", np.int32),  # the state
        ("unscreened", np.int32),  # the first level that signatures cannot rule out
        ("weak", np.int32),  # the first level from which all are weak
        ("swapped", np.int32),  # a given name's level for that
    ]
)
LEVEL = np.dtype(
    [
        ("bounds", np.float64, 2),
        ("measures", np.int32, 2),  # 0: no second test
        ("most_lacking", np.int32),  # bits of one signature that the other may lack
        ("needs_tags", np.bool_),
        ("screened", np.bool_),
        ("has_rarity", np.uint16),
    ]
)


class Rules(NamedTuple):
    """The comparisons as arrays."""

    fields: np.ndarray  # (fields,) of FIELD
    levels: np.ndarray  # (fields, most levels) of LEVEL
    turns: np.ndarray  # each field with -1, then each surname with a given name that it may swap


def compile_rules(comparisons: tuple[Comparison, ...]) -> Rules:
    most = max((len(comparison.level_names) for comparison in comparisons), default=0)
    fields, levels = np.zeros(len(comparisons), FIELD), np.zeros((len(comparisons), most), LEVEL)
    turns = [(number, -1) for number in range(len(comparisons))]
    for number, comparison in enumerate(comparisons):
        names, field, own = comparison.level_names, fields[number], levels[number]
        _compile_levels(comparison, own)
        field["levels"], field["keys"] = len(names), len(comparison.derived_keys)
        field["missing"], field["screen"] = comparison.missing, screen_of(comparison)
        swaps = own["measures"][: len(names), 0] == Measure.SWAPPED
        field["unscreened"] = 1 + (~swaps & ~own["screened"][: len(names)])[1:].argmax()
        close = comparison.outcome_groups[: -1 : comparison.variants] <= Group.NEAR
        field["weak"], field["swapped"] = np.flatnonzero(close & ~swaps)[-1] + 1, swaps.argmax()
        if swaps.any() and comparison.swaps_with >= 0:
            turns.append((comparison.swaps_with, number))
    return Rules(fields, levels, np.array(turns, np.int64).reshape(-1, 2))


def _compile_levels(comparison: Comparison, levels: np.ndarray) -> None:
    levels["has_rarity"][: len(comparison.level_names)] = comparison.level_has_rarity
    for level, tests in zip(levels[1:], comparison.levels, strict=False):
        level["measures"][: len(tests)], level["bounds"][: len(tests)] = zip(*tests, strict=True)
        level["screened"] = screened = is_screened(tests, comparison.reading)
        level["needs_tags"] = screened and tests[0].measure in BY_TAGS
        by_edits = screened and tests[0].measure in EDITS and comparison.reading == "text"
        level["most_lacking"] = min(tests[0].bound, 64) if by_edits else 64


def pair_states(
    vocabulary: Vocabulary, rules: Rules, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """(pairs, fields) uint16, for records numbered by int32."""
    states = np.empty((len(left), len(rules.fields)), np.uint16)
    fill_states(vocabulary, rules, left, right, states)
    return states


@hot
def fill_states(
    vocabulary: Vocabulary, rules: Rules, left: np.ndarray, right: np.ndarray, states: np.ndarray
) -> None:
    codes, values = vocabulary.codes, vocabulary.values
    # A field at a time, since its branches are then easy to predict, for as many pairs as the
    # cache holds.
    for step in range((len(left) + PAIRS_AT_ONCE - 1) // PAIRS_AT_ONCE * len(rules.turns)):
        first, turn = step // len(rules.turns) * PAIRS_AT_ONCE, step % len(rules.turns)
        field, given = rules.turns[turn, 0], rules.turns[turn, 1]
        for pair in range(np.uint64(first), np.uint64(min(first + PAIRS_AT_ONCE, len(left)))):
            _fetch(vocabulary, left, right, np.int64(pair), field, turn == 0)  # type: ignore
            a, b, found = codes[np.uint32(left[pair])], codes[np.uint32(right[pair])], states[pair]
            if given >= 0:
                if _close(rules, field, found[field]) or _close(rules, given, found[given]):
                    continue
                # When both names cross, the state must not depend on which record came first.
                if values[a[given]]["hash"] > values[b[given]]["hash"]:
                    a, b = b, a
                if not _crosses(values, a[given], b[field]):
                    a, b = b, a
                if not _crosses(values, a[given], b[field]):
                    continue
            this, that = np.uint32(a[field]), np.uint32(b[field if given < 0 else given])
            state = _state(vocabulary, rules, field, this, that, given < 0)
            if given < 0:
                found[field] = state
            else:
                _settle_swap(vocabulary, rules, given, field, state, a, b, found)


@pasted
def _fetch(
    vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray, pair: int, field: int, first: bool
) -> None:
    """Start to load what later pairs need. Their codes are in the cache after the `first` field."""
    if pair + 2 * PAIRS_AHEAD >= len(left):
        return
    codes, soon = vocabulary.codes, np.uint64(pair + PAIRS_AHEAD)
    if first:
        later = np.uint64(pair + 2 * PAIRS_AHEAD)
        prefetch(codes, left[later] * codes.shape[1] + field)
        prefetch(codes, right[later] * codes.shape[1] + field)
    prefetch(vocabulary.values, codes[np.uint32(left[soon]), field])
    prefetch(vocabulary.values, codes[np.uint32(right[soon]), field])


@inlined
def _close(rules: Rules, field: int, state: int) -> bool:
    return state < (rules.fields[field]["weak"] << rules.fields[field]["keys"]) * RARITIES


@inlined
def _crosses(values: np.ndarray, given: int, surname: int) -> bool:
    return values[given]["hash"] == values[surname]["hash"] != 0


@pasted
def _settle_swap(
    vocabulary: Vocabulary,
    rules: Rules,
    given: int,
    surname: int,
    rest: int,
    a: np.ndarray,
    b: np.ndarray,
    states: np.ndarray,
) -> None:
    """a's given name is b's surname, and `rest` is the state of the two names left over.

    If those disagree there is no swap: relatives share a surname, wherever it is written.
    """
    values, fields = vocabulary.values, rules.fields
    rarity = max(values[a[given]]["rarity"], values[b[surname]]["rarity"])
    if _close(rules, surname, rest):
        states[given] = (fields[given]["swapped"] << fields[given]["keys"]) * RARITIES + rarity
        states[surname] = rest
    elif rest == fields[surname]["missing"]:
        states[given] = fields[given]["missing"]
        states[surname] = ((1 << fields[surname]["keys"]) - 1) * RARITIES + values[b[surname]][
            "rarity"
        ]


@pasted
def _state(
    vocabulary: Vocabulary,
    rules: Rules,
    field: int,
    code_a: np.uint32,
    code_b: np.uint32,
    straight: bool,
) -> int:
    """`straight`: both values are of this field."""
    a, b = vocabulary.values[code_a], vocabulary.values[code_b]
    if a["hash"] == 0 or b["hash"] == 0:
        return rules.fields[field]["missing"]
    level = 0
    if a["hash"] != b["hash"]:
        near = not straight or _may_be_near(rules.fields[field]["screen"], a, b)
        level = rules.fields[field]["unscreened"]
        if near or level < rules.fields[field]["levels"] - 1:
            known = vocabulary.known_levels[field]
            common = near & straight & (a["rank"] > 0) & (b["rank"] > 0)
            level = known[a["rank"], b["rank"]] if common else 0
            if level == 0:
                # Some measures are not symmetric, and records arrive in no order.
                low, high = (a, b) if a["hash"] < b["hash"] else (b, a)
                level = _first_level(vocabulary, rules, field, low, high, near, straight)
                if common:
                    known[a["rank"], b["rank"]] = known[b["rank"], a["rank"]] = level
    outcome = level
    for slot in range(rules.fields[field]["keys"]):
        key = vocabulary.derived_keys[code_a, slot]
        outcome = 2 * outcome + (key != 0 and key == vocabulary.derived_keys[code_b, slot])
    # Of two spellings the commoner is more likely the real one.
    rarity = max(a["rarity"], b["rarity"])
    return outcome * RARITIES + rarity * rules.levels[field, level]["has_rarity"]


@pasted
def _may_be_near(screen: int, a: np.void, b: np.void) -> bool:
    if screen == BY_PARTS:
        return dates_may_be_near(a["signature"], b["signature"])
    need = np.int32(a["need"] + b["need"])
    by_letters = letters_may_be_near(a["signature"], b["signature"], need)
    return (screen == BY_LETTERS) & (by_letters | _tags_meet(a, b))


@pasted
def _tags_meet(a: np.void, b: np.void) -> bool:
    return (a["leads"] & b["tags"] | a["tags"] & b["leads"]) != 0


@pasted
def _first_level(
    vocabulary: Vocabulary,
    rules: Rules,
    field: int,
    a: np.void,
    b: np.void,
    near: bool,
    straight: bool,
) -> int:
    """The first level that two different values reach.

    Values of two fields were signed for different levels, so their signatures say nothing.
    """
    number = 1 if near else rules.fields[field]["unscreened"]
    last, tagged = rules.fields[field]["levels"] - 1, not straight or _tags_meet(a, b)
    one, other = a["signature"], b["signature"]
    only_a = popcount(np.uint32(one & ~other)) * straight
    only_b = popcount(np.uint32(other & ~one)) * straight
    lacking, common = max(only_a, only_b), min(a["length"] - only_a, b["length"] - only_b)
    similarity, known = 0.0, 0  # a ladder of bounds on one similarity computes it once
    while number < last:
        level, test = rules.levels[field, number], 0
        holds = near or not level["screened"]
        holds &= lacking <= level["most_lacking"] and (tagged or not level["needs_tags"])
        while holds and test < 2 and level["measures"][test]:
            measure, bound = level["measures"][test], level["bounds"][test]
            if measure >= Measure.NICKNAME.value:
                holds = _is(vocabulary, measure, a, b)
            elif measure >= Measure.LEVENSHTEIN.value:
                holds = _distance(vocabulary, measure, bound, a, b) <= bound + 1e-9
            elif level["screened"] and _jaro_winkler_is_below(
                vocabulary, level, test, common, a, b
            ):
                holds = False
            else:
                if measure != known:
                    similarity, known = _similarity(vocabulary, measure, a, b), measure
                holds = similarity >= bound - 1e-9
            test += 1
        if holds:
            break
        number += 1
    return number


@pasted
def _jaro_winkler_is_below(
    vocabulary: Vocabulary, level: np.void, test: int, common: int, a: np.void, b: np.void
) -> bool:
    """Whether the test is of that measure, and fails with at most `common` characters."""
    if level["measures"][test] != Measure.JARO_WINKLER.value:
        return False
    most = (common / a["length"] + common / b["length"] + 1) / 3
    same_start = vocabulary.characters[a["start"]] == vocabulary.characters[b["start"]]
    return most + 0.4 * same_start * (1 - most) < level["bounds"][test] - 1e-6


@pasted
def _span(array: np.ndarray, value: np.void) -> np.ndarray:
    return array[value["start"] : value["start"] + value["length"]]


@pasted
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
    if measure == Measure.JACCARD.value:
        return jaccard(x, y, work)
    if measure == Measure.STRING_SIM.value:
        return string_sim(x, y)
    return _sound_alike(
        vocabulary.characters, vocabulary.forms[a["forms"]], vocabulary.forms[b["forms"]]
    )


@inlined
def _sound_alike(characters: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
    """`a` and `b` bound each phonetic form of a value among the characters."""
    total = 0.0
    for form, weight in enumerate(FORM_WEIGHTS):
        total += weight * string_sim(
            characters[a[form] : a[form + 1]], characters[b[form] : b[form + 1]]
        )
    return total


@pasted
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


@pasted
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
    return False  # a swap involves two fields: see _settle_swap
