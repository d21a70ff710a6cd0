"""`linkage terms`: find dictionary terms in notes, or tune the rule that judges misspellings."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from dataclasses import asdict, replace

from linkage.progress import Progress
from linkage.read import read_table
from linkage.spark.session import start_session
from linkage.terms.files import read_dictionary, read_labelled, read_variants, write_search
from linkage.terms.search import select_notes
from linkage.terms.tuning import held_out, tune, tune_as_paper, tune_thresholds
from udfs.spelling.phonetic import LANGUAGES
from udfs.terms.rule import DEFAULT_RULE, PAPER_RULE, Rule
from udfs.terms.trie import MAX_DISTANCE

RULES = {"default": DEFAULT_RULE, "paper": PAPER_RULE}
SEARCHES = {"default": tune, "thresholds": tune_thresholds, "paper": tune_as_paper}
DEFAULT = "(default %(default)s)"


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    finding = actions.add_parser("find", help="write the mentions of terms in notes")
    tuning = actions.add_parser("tune", help="choose thresholds from labelled words")
    _add_find_arguments(finding)
    _add_tune_arguments(tuning)
    for action, function in ((finding, _find), (tuning, _tune)):
        action.add_argument("--language", choices=LANGUAGES, default="en", help=DEFAULT)
        action.set_defaults(action=function)


def run(arguments: Namespace) -> None:
    arguments.action(arguments)


def _add_find_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("notes", metavar="NOTES", help="a Parquet or CSV table")
    add("--dictionary", required=True, metavar="FILE", help="a .txt of one term a line, or a table")
    add("--output", required=True, metavar="DIR")
    add("--id", default="id", metavar="COLUMN", help=DEFAULT)
    add("--text", default="text", metavar="COLUMN", help=DEFAULT)
    add("--term", metavar="COLUMN", help="of the dictionary (default: its first)")
    add("--ordinary", metavar="FILE", help="never misspellings (default: a list for the language)")
    add("--variants", metavar="TABLE", help="use these misspellings instead of learning them")
    add("--distance", type=int, choices=range(MAX_DISTANCE + 1), help="(0, or 1 with --variants)")
    add("--method", choices=RULES, default="default", help="the rule that the next four adjust")
    add("--string", type=_share, metavar="X", help="the least StringSim")
    add("--phonetic", type=_share, metavar="X", help="the least phonetic similarity")
    add("--edit-share", type=_share, metavar="X", help="edits a letter that are always accepted")
    add("--same-first-sound", action=BooleanOptionalAction, help="needed beside the thresholds")


def _add_tune_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("pairs", metavar="PAIRS", help="a table of terms, words and labels (1 or 0)")
    for column in ("term", "word", "match"):
        add(f"--{column}", default=column, metavar="COLUMN", help=DEFAULT)
    add("--method", choices=SEARCHES, default="default", help="the grid search")


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ArgumentTypeError(f"expected a number from 0 to 1; got {text}")
    return float(text)


def _find(arguments: Namespace) -> None:
    spark, progress = start_session(), Progress.shown()
    rule = RULES[arguments.method]
    settings = {name: getattr(arguments, name) for name in asdict(rule)}
    rule = replace(rule, **{name: value for name, value in settings.items() if value is not None})
    with progress.stage("read"):
        dictionary = read_dictionary(
            spark, arguments.dictionary, arguments.language, arguments.ordinary, arguments.term
        )
        table = read_table(spark, arguments.notes, columns=[arguments.id, arguments.text])
        notes = select_notes(table, arguments.id, arguments.text, arguments.notes)
        variants = read_variants(spark, arguments.variants) if arguments.variants else None
    counts = write_search(
        notes,
        dictionary,
        arguments.output,
        rule=rule,
        variants=variants,
        distance=arguments.distance,
        progress=progress,
    )
    totals = counts.groupBy().sum("mentions", "misspelt", "ambiguous").fillna(0).collect()
    mentions, misspelt, ambiguous = totals[0]
    print(
        f"Wrote {mentions:,} mentions ({misspelt:,} misspelt, {ambiguous:,} ambiguous) "
        f"to {arguments.output}"
    )


def _tune(arguments: Namespace) -> None:
    columns = [arguments.term, arguments.word, arguments.match]
    pairs = read_labelled(start_session(), arguments.pairs, arguments.language, columns)
    choose = SEARCHES[arguments.method]
    rule = choose(pairs)
    results = {
        "tuned, on held-out terms": held_out(pairs, choose),
        "tuned, on the same pairs": pairs.accuracy(rule),
        **{f"{name} rule, untuned": pairs.accuracy(fixed) for name, fixed in RULES.items()},
    }
    print(f"{'':24}  precision  recall     F1")
    for name, result in results.items():
        print(f"{name:24}  {result.precision:9.3f}  {result.recall:6.3f}  {result.f1:5.3f}")
    print(f"To use the tuned rule: {_options(rule)}")


def _options(rule: Rule) -> str:
    first_sound = "--same-first-sound" if rule.same_first_sound else "--no-same-first-sound"
    thresholds = f"--string {rule.string} --phonetic {rule.phonetic}"
    return f"{thresholds} --edit-share {rule.edit_share} {first_sound}"
