"""`linkage edit`: check a table of edits, and make a file's records pass it."""

import json
from argparse import ArgumentParser, Namespace

from linkage.edit import Rules, edit, implied_edits, impossible_values
from linkage.errors import InputError
from linkage.publish import publish, write_text
from linkage.read import read_errors, read_table
from linkage.spark.batches import unmeasured_batches
from linkage.spark.session import start_session


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rules", metavar="RULES.toml", help="the fields and their edits")
    parser.add_argument("data", metavar="DATA", nargs="?", help="left out, only check the edits")
    parser.add_argument("--id", metavar="COLUMN", help="names each record in the log of changes")
    parser.add_argument("--output", metavar="DIR", help="for records/, changes/ and summary.json")
    parser.add_argument("--max-changes", type=int, metavar="N", help="flag records that need more")
    parser.add_argument("--implied", action="store_true", help="list the implied edits")
    parser.add_argument("--eliminate", metavar="FIELD", help="list those without one field")


def run(arguments: Namespace) -> None:
    given = [arguments.data, arguments.id, arguments.output]
    if any(given) and not all(given):
        raise InputError("To edit records, give DATA, --id and --output together.")
    rules = Rules.load(arguments.rules)
    impossible = impossible_values(rules)
    print("The edits are consistent.")
    for field, values in impossible.items():
        print(f"No record can pass with {field} in ({', '.join(values)}).")
    if arguments.implied or arguments.eliminate:
        for line in implied_edits(rules, arguments.eliminate):
            print(f"Implied: {line}")
    if arguments.data:
        _edit_records(rules, arguments)


def _edit_records(rules: Rules, arguments: Namespace) -> None:
    spark = start_session()
    frame = read_table(spark, arguments.data)
    with (
        read_errors(),
        unmeasured_batches(spark),
        publish(spark, arguments.output, ["records", "changes", "summary.json"]) as staging,
    ):
        edited = edit(
            frame, rules, arguments.id, max_changes=arguments.max_changes, where=arguments.data
        )
        try:
            edited.records.write.parquet(f"{staging}/records")
            edited.changes.write.parquet(f"{staging}/changes")
        finally:
            edited.release()
        write_text(spark, f"{staging}/summary.json", json.dumps(edited.summary, indent=2))
    counts = (
        "{records:,} records: {passed:,} passed, {repaired:,} repaired, {unrepaired:,} unrepaired."
    )
    print(counts.format(**edited.summary))
