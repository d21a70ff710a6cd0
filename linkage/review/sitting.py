"""What `linkage review` and `linkage audit` share: their arguments, the run, and the asking."""

import sys
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from pyspark.sql import DataFrame

from linkage.errors import InputError
from linkage.estimate.stored import Trained
from linkage.job import Job
from linkage.job.files import load_job, open_sources
from linkage.publish import read_text
from linkage.read import read_table
from linkage.review.cards import Cards
from linkage.review.desk import Desk, Ledger
from linkage.review.queue import Question
from linkage.review.server import Server
from linkage.review.sheet import check_free, write_sheet
from linkage.spark.session import start_session
from linkage.storage import is_uri


def add_arguments(parser: ArgumentParser, usual_size: int) -> None:
    parser.add_argument("job", metavar="JOB.toml", help="the job file; answers are kept beside it")
    parser.add_argument("run", metavar="RUN", help="the output folder of `linkage run`")
    parser.add_argument("--size", type=int, help=f"pairs to ask about (default {usual_size})")
    parser.add_argument("--port", type=int, default=0, help="of the page (default: a free one)")
    parser.add_argument("--open", action="store_true", help="open the page in a browser")
    sheet = parser.add_mutually_exclusive_group()
    sheet.add_argument("--export", metavar="FILE.xlsx", help="write the pairs to a spreadsheet")
    sheet.add_argument("--import", dest="answered", metavar="FILE.xlsx", help="take its answers")


def open_job(arguments: Namespace) -> Job:
    if is_uri(arguments.job):
        raise InputError(f"{arguments.job}: answers are kept beside the job file. Use a local one.")
    if arguments.export:
        check_free(arguments.export)
    return load_job(None, arguments.job)


def read_result(folder: str, name: str) -> str:
    return read_text(None, f"{folder.rstrip('/')}/{name}")


def open_tables(folder: str) -> tuple[DataFrame, DataFrame]:
    """A run's pairs and clusters."""
    spark, folder = start_session(), folder.rstrip("/")
    return read_table(spark, f"{folder}/pairs"), read_table(spark, f"{folder}/clusters")


def ask(arguments: Namespace, ledger: Ledger, questions: list[Question], purpose: str) -> None:
    """Export the unanswered questions, or serve them until the reviewer finishes."""
    waiting = [question for question in questions if question.pair not in ledger.answers.given]
    if not waiting:
        return print("No pairs are waiting for an answer.")
    model = Trained.from_json(read_result(arguments.run, "model.json"), arguments.run)
    sources = open_sources(start_session(), ledger.job)
    cards = Cards.fetch(ledger.job, sources, waiting, model.day_first)
    if arguments.export:
        write_sheet(arguments.export, purpose, waiting, cards)
        return print(
            f"Wrote {len(waiting):,} pairs to {arguments.export}. Fill in its first column, then "
            "repeat this command with --import in place of --export."
        )
    with Server(Desk(ledger, questions, cards), arguments.port) as server:
        print(f"Open {server.url}\nPress Finish there, or Ctrl-C here, to stop.")
        sys.stdout.flush()
        if arguments.open:
            webbrowser.open(server.url)
        with suppress(KeyboardInterrupt):
            server.serve_forever()
