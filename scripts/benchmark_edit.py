"""Edit an invented business survey with 30 edits and 5% failing records.

benchmark_edit.py FOLDER --records 1000000    time the whole command
benchmark_edit.py FOLDER --optimum 2000       compare the search with the integer program
"""

import subprocess
import sys
import time
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from linkage.edit import Rules
from udfs.edit.program import cheapest_repair
from udfs.edit.repair import Repairer
from udfs.edit.search import GaveUp

RULES = """
[fields]
sector = ["farm", "factory", "shop", "service"]
form = ["sole", "partnership", "company"]
size = ["small", "medium", "large"]
exporter = ["no", "yes"]
audited = ["no", "yes"]
staff = { min = 1, decimals = 0 }
full_time = { min = 0, decimals = 0 }
part_time = { min = 0, decimals = 0 }
turnover = { min = 0, decimals = 0 }
home_sales = { min = 0, decimals = 0 }
exports = { min = 0, decimals = 0 }
costs = { min = 0, decimals = 0 }
wages = { min = 0, decimals = 0 }
materials = { min = 0, decimals = 0 }
rent = { min = 0, decimals = 0 }
profit = { decimals = 0 }
tax = { min = 0, decimals = 0 }

[edits]
staff_total = "full_time + part_time = staff"
sales_total = "home_sales + exports = turnover"
costs_total = "wages + materials + rent = costs"
balance = "turnover - costs = profit"
wages_low = "wages >= 10 * staff"
wages_high = "wages <= 90 * staff"
output_low = "turnover >= 30 * staff"
output_high = "turnover <= 600 * staff"
materials_high = "materials <= 0.7 * turnover"
materials_low = "materials >= 0.05 * turnover"
rent_high = "rent <= 0.2 * turnover"
margin_high = "profit <= 0.8 * turnover"
margin_low = "profit >= -0.5 * turnover"
tax_high = "tax <= 0.15 * turnover"
tax_low = "tax >= 0.1 * profit"
some_full_time = "part_time <= 3 * full_time"
wage_share = "wages <= 0.9 * costs"
small = { when = { size = "small" }, require = "staff <= 9" }
medium = { when = { size = "medium" }, require = "10 <= staff <= 49" }
large = { when = { size = "large" }, require = "staff >= 50" }
no_exports = { when = { exporter = "no" }, require = "exports <= 0" }
some_exports = { when = { exporter = "yes" }, require = "exports >= 1" }
factory_inputs = { when = { sector = "factory" }, require = "materials >= 0.3 * turnover" }
service_inputs = { when = { sector = "service" }, require = "materials <= 0.25 * turnover" }
large_form = { never = { size = "large", form = ["sole", "partnership"] } }
sole_size = { never = { size = "medium", form = "sole" } }
company_audit = { never = { form = "company", audited = "no" } }
sole_audit = { never = { form = "sole", audited = "yes" } }
shop_exports = { never = { sector = "shop", exporter = "yes" } }
sole_exports = { never = { form = "sole", exporter = "yes" } }
"""


def survey(rng: np.random.Generator, count: int) -> np.ndarray:
    """Records that pass, as vectors in the order of the fields."""
    sector, staff = rng.integers(4, size=count), np.ceil(rng.lognormal(2, 1.2, count))
    size = np.digitize(staff, [10, 50])
    form = rng.integers(size, 3)
    exporter = (sector != 2) & (form > 0) & (rng.random(count) < 0.4)
    part_time = np.floor(staff * rng.uniform(0, 0.6, count))
    turnover = np.round(staff * rng.uniform(100, 400, count))

    def share(low: float | np.ndarray, width: float) -> np.ndarray:
        return np.round(turnover * (low + width * rng.random(count)))

    exports, rent = exporter * share(0.05, 0.5), share(0.05, 0.1)
    wages = np.round(staff * rng.uniform(30, 60, count))
    materials = share(np.where(sector == 3, 0.09, 0.35), 0.15)
    costs = wages + materials + rent
    categories = [sector, form, size, exporter, form == 2]
    people, sales = [staff, staff - part_time, part_time], [turnover, turnover - exports, exports]
    accounts = [costs, wages, materials, rent, turnover - costs, share(0.09, 0.05)]
    return np.column_stack([*categories, *people, *sales, *accounts])


def spoil(rng: np.random.Generator, rules: Rules, records: np.ndarray) -> np.ndarray:
    """Put one to three errors in each record, drawing again until it fails."""
    spoilt, sizes = records.copy(), np.diff(rules.edits.starts)
    while len(rows := np.flatnonzero(rules.edits.passes(spoilt))):
        errors = rng.choice([1, 2, 3], len(rows), p=[0.6, 0.3, 0.1])
        spoilt[rows] = records[rows]
        for turn in range(3):
            row = rows[errors > turn]
            field = rng.integers(len(sizes), size=len(row))
            factor = rng.choice([1000, 10, 1.3, 0.1, -1, np.nan], len(row))
            category = np.floor(rng.random(len(row)) * sizes[field])
            number = np.round(spoilt[row, field] * factor)
            spoilt[row, field] = np.where(sizes[field], category, number)
    return spoilt


def write_survey(folder: Path, rules: Rules, count: int) -> None:
    rng = np.random.default_rng(1)
    records = survey(rng, count)
    records[::20] = spoil(rng, rules, records[::20])
    table = pd.DataFrame({"id": np.arange(count)})
    for field, column in zip(rules.edits.fields, records.T, strict=True):
        table[field.name] = np.array(field.values)[column.astype(int)] if field.values else column
    table.to_parquet(folder / "survey.parquet", row_group_size=100_000)


def time_command(folder: Path, rules: Rules, count: int) -> None:
    write_survey(folder, rules, count)
    command = ["edit", "rules.toml", "survey.parquet", "--id", "id", "--output", "edited"]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "linkage", *command], cwd=folder, check=True)
    print(f"{time.perf_counter() - start:.0f} s")
    edited = pd.read_parquet(folder / "edited/records")
    columns = [
        pd.Index(field.values).get_indexer(edited[field.name])
        if field.values
        else edited[field.name]
        for field in rules.edits.fields
    ]
    print(f"{rules.edits.passes(np.column_stack(columns)).sum():,} of {len(edited):,} now pass")


def compare_with_optimum(rules: Rules, count: int) -> None:
    rng = np.random.default_rng(2)
    repairer = Repairer(rules.edits, survey(rng, 2_000))
    wish, matched = repairer.donors[0], 0
    for record in spoil(rng, rules, survey(rng, count)):
        best = cheapest_repair(rules.edits, record, wish)
        with suppress(GaveUp):  # giving up counts as a miss
            cover = repairer.search.cover(record, np.zeros(len(record))) or ()
            found = repairer.search.fill(record, cover, wish)
            matched += (found != record).sum() == (best != record).sum()
    print(f"The search alone matched the optimum for {matched:,} of {count:,} failing records")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--optimum", type=int)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    (arguments.folder / "rules.toml").write_text(RULES)
    rules = Rules.load(arguments.folder / "rules.toml")
    if arguments.optimum:
        compare_with_optimum(rules, arguments.optimum)
    else:
        time_command(arguments.folder, rules, arguments.records)


if __name__ == "__main__":
    main()
