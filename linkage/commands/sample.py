"""`linkage sample`: write invented records, their truth and a job file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from linkage.sample import SCENARIOS, generate


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUT", help="the local folder to write")
    parser.add_argument("--records", type=int, default=10_000, help="in all (default %(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="(default %(default)s)")
    parser.add_argument(
        "--scenario", choices=SCENARIOS, default="households", help="(default %(default)s)"
    )


def run(arguments: Namespace) -> None:
    generate(arguments.scenario, arguments.records, arguments.seed).write(arguments.output)
    job = Path(arguments.output, "job.toml")
    print(f"Wrote {arguments.records:,} invented records, their truth, and the job file {job}")
