"""The state of a pair in each field."""

import numpy as np

from udfs.compare.levels import RARITIES, Measure
from udfs.compare.measures import distance_of, is_true, similarity_of
from udfs.compare.rules import Rules
from udfs.compare.signatures import BY_LETTERS, BY_PARTS, dates_may_be_near, letters_may_be_near
from udfs.compare.vocabulary import Vocabulary
from udfs.intrinsics import popcount, prefetch
from udfs.jit import hot, inlined, pasted

PAIRS_A_TURN = 2048
PAIRS_AHEAD = 6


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
    for step in range((len(left) + PAIRS_A_TURN - 1) // PAIRS_A_TURN * len(rules.turns)):
        first, turn = step // len(rules.turns) * PAIRS_A_TURN, step % len(rules.turns)
        field, given = rules.turns[turn, 0], rules.turns[turn, 1]
        for pair in range(np.uint64(first), np.uint64(min(first + PAIRS_A_TURN, len(left)))):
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
        every_key = (1 << fields[surname]["keys"]) - 1
        states[surname] = every_key * RARITIES + values[b[surname]]["rarity"]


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
                holds = is_true(vocabulary, measure, a, b)
            elif measure >= Measure.LEVENSHTEIN.value:
                holds = distance_of(vocabulary, measure, bound, a, b) <= bound + 1e-9
            elif level["screened"] and _jaro_winkler_is_below(
                vocabulary, level, test, common, a, b
            ):
                holds = False
            else:
                if measure != known:
                    similarity, known = similarity_of(vocabulary, measure, a, b), measure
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
