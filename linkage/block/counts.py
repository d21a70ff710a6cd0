"""The census of the input: how common each value is, and how many pairs each pass will make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from linkage.errors import InputError
from linkage.job.layout import Layout
from linkage.spark.post import buckets_for
from linkage.standardise.shards import Shards, title
from udfs.block.census import MAGNITUDES, TOTALS, Census
from udfs.block.frequencies import Frequencies, magnitude
from udfs.block.parts import keys_a_record
from udfs.compare.levels import RARITIES, Measure
from udfs.compare.vocabulary import Fields

# The driver learns only of what holds more than this share of the records, which bounds each list.
MOST_LISTED_VALUES = 1 << 20
MOST_LISTED_BLOCKS = 1 << 18
SMALL_BLOCK = 64
TALLIES_A_BUCKET = 12_000_000
PAIRS_A_RECORD, LEAST_BUDGET = 10_000, 2e9


@dataclass(frozen=True)
class Tally:
    # (TOTALS, MAGNITUDES) distinct values, their records, the pairs that share one, and such pairs
    # within a unique source
    totals: np.ndarray
    # The most frequent, in order of hash:
    hashes: np.ndarray
    records: np.ndarray
    pairs: np.ndarray

    @property
    def all_pairs(self) -> int:
        return int(self.totals[2].sum())


NOTHING = Tally(
    np.zeros((TOTALS, MAGNITUDES), np.int64), np.zeros(0, np.uint64), *np.zeros((2, 0), np.int64)
)


@dataclass(frozen=True)
class Counts:
    fields: Fields
    values: tuple[Tally, ...]
    passes: tuple[Tally, ...]
    salt: int  # under which every record has a key of its own
    words: int  # in the field that has most, of those compared word by word

    @property
    def pairs(self) -> np.ndarray:
        """(passes,) each pass's pairs, including those that another also finds.

        Where records have several keys in a pass, a pair counts once for each that it shares.
        """
        return np.array([tally.all_pairs for tally in self.passes], np.int64)


def take_census(layout: Layout, shards: Shards, slots: int) -> Counts:
    """Residual passes are left with no pairs, since their records are not known yet."""
    comparisons, passes = layout.comparisons, layout.passes[: len(layout.main_keys)]
    compared = [n for n, c in enumerate(comparisons) if c.uses(Measure.TOKENS)]
    census = replace(
        _plan(layout, shards, sum(map(keys_a_record, passes)) + 3, slots),
        fields=len(comparisons),
        word_fields=tuple(sorted({*compared, *layout.word_fields})),
        passes=passes,
    )
    salt = 0
    while "clashes" in (found := _run(replace(census, salt=salt), shards)):
        _refuse_repeated_ids(layout, found["clashes"])
        salt += 1
    values = tuple(_tally(found, f"values {n}") for n in range(len(comparisons)))
    tallies = tuple(_tally(found, f"keys {n}") for n in range(len(layout.passes)))
    words = max((int(_tally(found, f"words {n}").totals[1].sum()) for n in compared), default=0)
    return Counts(_fields(layout, shards, census, found), values, tallies, salt, words)


def with_word_counts(layout: Layout, shards: Shards, others: Sequence[int] = ()) -> Layout:
    """Which words are keys depends on how common they are, so that is counted first.

    The words of the `others` fields are counted too.
    """
    fields = tuple(sorted({*layout.word_fields, *others}))
    if not fields:
        return layout
    census = _plan(layout, shards, 3 * len(fields), 1)
    found = _run(replace(census, word_fields=fields), shards)
    return layout.with_words(_fields(layout, shards, census, found))


def count_pass(layout: Layout, shards: Shards, counts: Counts, number: int, slots: int) -> Counts:
    """The counts with one pass tallied in these shards, and no pairs in any other."""
    parts = layout.passes[number]
    census = replace(_plan(layout, shards, keys_a_record(parts), slots), passes=(parts,))
    tallies = [NOTHING] * len(layout.passes)
    tallies[number] = _tally(_run(census, shards), "keys 0")
    return replace(counts, passes=tuple(tallies))


def _plan(layout: Layout, shards: Shards, tallies_a_record: int, slots: int) -> Census:
    records = int(shards.records.sum())
    return Census(
        layout.scopes,
        buckets_for(records * tallies_a_record, TALLIES_A_BUCKET, slots),
        common_value=max(2, 1 << (records // MOST_LISTED_VALUES).bit_length()),
        large_block=max(SMALL_BLOCK, records // MOST_LISTED_BLOCKS),
    )


def _run(census: Census, shards: Shards) -> dict[str, pa.Table]:
    return shards.post.map(census.count).deliver(census.buckets).map(census.total).collect()


def _fields(layout: Layout, shards: Shards, census: Census, found: dict[str, pa.Table]) -> Fields:
    numbers = range(len(layout.comparisons))
    values, words = (
        tuple(_frequencies(_tally(found, f"{kind} {n}"), census.common_value) for n in numbers)
        for kind in ("values", "words")
    )
    return Fields(layout.comparisons, values, words, int(shards.records.sum()))


def pair_budget(layout: Layout, records: int) -> float:
    return layout.job.blocking.max_pairs or max(LEAST_BUDGET, PAIRS_A_RECORD * records)


def check_budget(layout: Layout, counts: Counts) -> None:
    """Refuse a runaway job before any pair is compared."""
    budget = pair_budget(layout, counts.fields.records)
    if counts.pairs.sum() > budget:
        worst = int(counts.pairs.argmax())
        sizes = np.sort(counts.passes[worst].records)[::-1][:3]
        largest = (
            f" Its largest blocks hold {', '.join(f'{n:,}' for n in sizes)} records."
            if len(sizes)
            else ""
        )
        raise InputError(
            f"The passes would make {counts.pairs.sum():,} pairs, and the budget is {budget:,.0f}. "
            f'The pass "{layout.pass_names[worst]}" makes {counts.pairs[worst]:,} of '
            f"them.{largest} "
            "Add a column to that pass, declare placeholders as missing, or raise "
            "blocking.max_pairs."
        )


def _refuse_repeated_ids(layout: Layout, clashes: pa.Table) -> None:
    repeated = sorted(
        (row["source"], row["id"]) for row in clashes.to_pylist() if row["count_all"] > 1
    )
    if repeated:
        source = layout.job.sources[repeated[0][0]]
        examples = ", ".join(
            [f'"{id_}"' for number, id_ in repeated if number == repeated[0][0]][:3]
        )
        raise InputError(
            f'{title(source)}: the id "{source.id}" is repeated, for example {examples}. '
            "Each record needs an id of its own."
        )


def _tally(found: dict[str, pa.Table], name: str) -> Tally:
    if f"totals of {name}" not in found:
        return NOTHING
    totals = np.array([column.to_numpy() for column in found[f"totals of {name}"].columns])
    largest = (column.to_numpy() for column in found[f"largest of {name}"].sort_by("hash").columns)
    return Tally(totals.reshape(TOTALS, -1, MAGNITUDES).sum(axis=1), *largest)


def _frequencies(tally: Tally, common: int) -> Frequencies:
    magnitudes = magnitude(tally.records)
    floor = max(int(magnitude(np.array(common))), int(magnitudes.max(initial=0)) - RARITIES + 1)
    listed = magnitudes > floor
    return Frequencies(tally.hashes[listed], magnitudes[listed].astype(np.uint8), floor)
