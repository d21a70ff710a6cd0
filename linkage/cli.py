"""The `linkage` command: finds the subcommand and turns its failures into exit codes."""

import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module

from linkage import __version__
from linkage.errors import GateError, InputError, did_you_mean
from linkage.failures import DEBUG, describe

# Each name is a module of linkage.commands, imported only when it is asked for.
COMMANDS = {
    "init": "propose a job file for one or more data files",
    "profile": "show what the sources of a job hold, and what its passes cost",
    "run": "link or de-duplicate the sources of a job file",
    "evaluate": "measure a run against the truth",
    "explain": "show why one pair scored as it did, field by field",
    "review": "label a run's doubtful pairs, in a browser or a spreadsheet",
    "audit": "measure a run's false and missed links from a clerical sample",
    "sample": "write invented records, their truth and a job file",
    "terms": "find dictionary terms, however spelt, in free text",
    "edit": "check records against a table of edits, and repair those that fail",
    "regress": "regress across a run's links, allowing for false ones",
    "mask": "add noise to numeric columns, for release",
    "risk": "measure how many masked records could be re-identified",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0, 2 for bad input, 130 when interrupted, or 1 for anything else."""
    try:
        _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except SystemExit as stop:  # argparse has printed its help or its complaint
        return int(stop.code or 0)
    except InputError as error:
        return _fail(str(error), 2)
    except GateError as error:
        return _fail(str(error), 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:  # as in `linkage ... | head`; Python would complain again on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        if os.environ.get(DEBUG):
            raise
        return _fail(describe(error), 1)
    return 0


def _dispatch(words: list[str]) -> None:
    if not words or words[0].startswith("-"):
        _overview().parse_args(words)
    name, *rest = words
    if name not in COMMANDS:
        advice = did_you_mean(name, COMMANDS) or ' "linkage --help" lists them.'
        raise InputError(f'There is no command "{name}".{advice}')
    command = import_module(f"linkage.commands.{name}")
    parser = ArgumentParser(prog=f"linkage {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    command.run(parser.parse_args(rest))


def _overview() -> ArgumentParser:
    width = max(map(len, COMMANDS))
    rows = "\n".join(f"  {name:{width}}  {summary}" for name, summary in COMMANDS.items())
    parser = ArgumentParser(
        prog="linkage",
        description=f"Fellegi-Sunter record linkage on Spark.\n\ncommands:\n{rows}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"linkage {__version__}")
    parser.add_argument("command", metavar="COMMAND", help="add --help to see its arguments")
    return parser


def _fail(message: str, code: int) -> int:
    print(f"linkage: {message}", file=sys.stderr)
    return code
