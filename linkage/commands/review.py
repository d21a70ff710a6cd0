"""`linkage review`: label a run's doubtful pairs, for every later run to use."""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter

from linkage.errors import InputError
from linkage.job.labels import usual_path
from linkage.review import sitting
from linkage.review.desk import Ledger
from linkage.review.labels import LABELS, Answers, header_of, read_answers
from linkage.review.queue import USUAL_SIZE, check_size, choose_pairs
from linkage.review.sheet import read_sheet
from linkage.storage import is_uri

PURPOSE = "review"


def add_arguments(parser: ArgumentParser) -> None:
    sitting.add_arguments(parser, USUAL_SIZE)


def run(arguments: Namespace) -> None:
    job, size = sitting.open_job(arguments), arguments.size
    check_size(size := USUAL_SIZE if size is None else size)
    path = job.review.labels or usual_path(arguments.job)
    if is_uri(path):
        raise InputError(f"{path}: each answer is added as it is given, which needs a local file.")
    answers = read_answers(None, path)[1] if os.path.exists(path) else Answers()
    ledger = Ledger(job, path, header_of(LABELS), answers)
    if arguments.answered:
        print(f"Took {ledger.record(read_sheet(arguments.answered, PURPOSE)):,} new answers.")
    else:
        sitting.read_result(arguments.run, "summary.json")  # a wrong folder is refused at once
        questions = choose_pairs(job, *sitting.open_tables(arguments.run), answers, size)
        sitting.ask(arguments, ledger, questions, PURPOSE)
    counts = Counter(ledger.answers.given.values())
    if counts and not arguments.export:
        print(
            f"{path} holds {counts['match']:,} matches, {counts['non_match']:,} non-matches and "
            f"{counts['unsure']:,} unsure. Run the job again to use them."
        )
