"""Choosing the passes of a job that states none: the most matches for a budget of pairs.

First come passes on whole fields, to which the model is fitted. Passes on parts of values then
look for what those miss. The model is not fitted to them: it cannot see how an initial or a birth
year depends on other fields, and would take the surplus of strangers who agree on both for matches.
"""

from dataclasses import replace

import numpy as np

from linkage.block.choose_keys import Candidates, list_candidates
from linkage.block.choose_matches import simulate_matches, typical_words
from linkage.block.choose_parts import key_parts, useful_fields, wordy_fields
from linkage.block.counts import with_word_counts
from linkage.block.drawn import Drawn, draw_records
from linkage.job.expressions import UNTRAINED
from linkage.job.layout import Key, Layout
from linkage.job.schema import MAX_PASSES
from linkage.standardise.shards import Shards
from udfs.block.draw import count_common
from udfs.block.keys import pass_keys

CHOSEN_PAIRS_A_RECORD, LEAST_PAIRS = 25, 10_000_000
WORD_PAIRS_A_PAIR = 16  # comparing so many words, each with each, takes as long as a usual pair
HEADROOM = 0.8  # of max_pairs, which is a hard limit while the costs are estimates
# Each pass sorts every record again, so small inputs can afford more of them.
SEATS_A_RECORD, LEAST_SEATS, MOST_PASSES = 8, 2_000_000, 12
MOST_TRAINED = 5  # each doubles the terms of the blocking loss
TRAINED_SHARE, TRAINED_PAIRS_A_RECORD = 0.6, 50  # the most of the budget that those may take
LEAST_GAIN = 2e-4  # the share of the matches that a pass must add
# The share of the matches still lost that the whole budget of pairs is worth. Each is tried.
PRICES = (0.002, 0.02, 0.1, 0.4)
ROUNDS = 3
GROUPING_TYPES = ("category", "initial")


def with_passes(layout: Layout, shards: Shards) -> Layout:
    """The layout of the same job with its passes written out, and ready to make keys."""
    job = layout.job
    if job.blocking.passes is not None or job.deterministic.alone:
        return with_word_counts(layout, shards)
    drawn = draw_records(layout, shards)
    layout = with_word_counts(layout, shards, wordy_fields(layout, drawn) if drawn else ())
    blocking = job.blocking.model_copy(update={"passes": choose_passes(layout, drawn)})
    return replace(Layout.of(job.model_copy(update={"blocking": blocking})), words=layout.words)


def choose_passes(layout: Layout, drawn: Drawn | None) -> tuple[Key, ...]:
    stated = len(layout.job.deterministic.keys) + len(layout.job.blocking.residual)
    records = int(drawn.sizes.sum()) if drawn else 1
    room = min(max(SEATS_A_RECORD, LEAST_SEATS // records), MOST_PASSES, MAX_PASSES - stated)
    fields = useful_fields(layout, drawn) if drawn and drawn.all_pairs else []
    if drawn is None or not fields or not room:
        return ((next(iter(layout.job.fields)),),)[:room]
    budget, matches = affordable_pairs(layout, drawn), simulate_matches(layout, drawn, fields)
    parts, least = key_parts(layout, drawn, matches), LEAST_GAIN * len(matches)

    share = min(TRAINED_SHARE * budget, TRAINED_PAIRS_A_RECORD * records)
    everything = np.ones(len(matches), np.bool_)
    whole = list_candidates([part for part in parts if part.whole], everything, drawn, share)
    # Records that share only a district or a trade are alike as a community is, not as matches are.
    types = [field.type for field in layout.job.fields.values()]
    if telling := [field for field in fields if types[field] not in GROUPING_TYPES]:
        whole = whole.only(whole.having(telling))
    # If nothing is affordable the cheapest is taken, and the census decides whether it may run.
    first = cover(whole, share, min(MOST_TRAINED, room), least) or [whole.cheapest()]
    budget -= sum(map(whole.count, first))
    if budget <= 0 or len(first) == room:
        return whole.written(first)
    lost = ~np.any([whole.found(number) for number in first], axis=0)
    rest = list_candidates(parts, lost, drawn, budget)
    later = rest.written(cover(rest, budget, room - len(first), least))
    return (*whole.written(first), *((UNTRAINED + key[0], *key[1:]) for key in later))


def affordable_pairs(layout: Layout, drawn: Drawn) -> float:
    stated = layout.job.blocking.max_pairs
    if stated is None:
        words = (typical_words(drawn.records.columns[n]) for n in wordy_fields(layout, drawn))
        work = 1 + sum(count**2 for count in words) / WORD_PAIRS_A_PAIR
        return max(LEAST_PAIRS / work, CHOSEN_PAIRS_A_RECORD * float(drawn.sizes.sum()))
    spent = sum(drawn.pairs(pass_keys(drawn.records, (parts,))) for parts in layout.passes)
    return max(HEADROOM * stated - spent, 1)


def cover(candidates: Candidates, budget: float, most: int, least_gain: float) -> list[int]:
    """At most `most` candidates, within the budget, that between them find the most matches.

    A local search: the problem is NP-hard.
    """

    def found(chosen: list[int]) -> int:
        union = np.bitwise_or.reduce(candidates.finds[chosen], axis=0)
        return int(count_common(union[None], union)[0])

    tries = (_improve(candidates, budget, most, least_gain, price) for price in PRICES)
    return max(tries, key=found)


def _improve(
    candidates: Candidates, budget: float, most: int, least_gain: float, price: float
) -> list[int]:
    """Fill each place with the best candidate given the others, and go round again."""
    places: dict[int, int] = {}
    pairs, price = candidates.pairs, price * candidates.matches / budget
    for place in list(range(most)) * ROUNDS:
        places.pop(place, None)
        others = list(places.values())
        found = np.bitwise_or.reduce(candidates.finds[others], axis=0)
        # A pass that gives a record several keys costs as much sorting as several passes.
        gains = count_common(candidates.finds, ~found) - least_gain * candidates.keys
        left = budget - pairs[others].sum()
        # Counting a candidate's pairs is slow, so only those that lead on their guess are counted.
        while (allowed := (pairs <= left) & (gains > 0)).any():
            best = int(np.where(allowed, gains - price * pairs, -np.inf).argmax())
            if pairs[best] == candidates.count(best):
                places[place] = best
                break
    return list(places.values())
