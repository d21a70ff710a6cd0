"""The parts of names and addresses, taken from free text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.clean.addresses import ADDRESS
from udfs.clean.lexicon import Edits, lexicon
from udfs.clean.names import BUSINESS, NAME
from udfs.clean.shapes import LONGEST_SHAPE, Parsed
from udfs.clean.text import fold, without
from udfs.clean.words import Words

GRAMMARS = {"name": NAME, "business": BUSINESS, "address": ADDRESS}
PARTS = {parser: tuple(grammar.parts) for parser, grammar in GRAMMARS.items()}

# Several fields usually take their parts from the same chunk, one after another.
_last_parsed: dict[str, tuple[pa.Array, Edits, Parsed]] = {}


def check_part(parser: str, part: str) -> None:
    if part not in PARTS.get(parser, ()):
        parsers = [parser] if parser in PARTS else PARTS
        choices = ", ".join(f"{each}.{name}" for each in parsers for name in PARTS[each])
        raise ValueError(f'there is no part "{parser}.{part}"; the parts are {choices}')


def parse(folded: pa.Array, parser: str, edits: Edits = ()) -> Parsed:
    last = _last_parsed.get(parser)
    if last is None or last[1] != edits or not last[0].equals(folded):
        last = _last_parsed[parser] = (folded, edits, GRAMMARS[parser].parse(folded, edits))
    return last[2]


def part(values: pa.Array, parser: str, part: str, edits: Edits = ()) -> pa.Array:
    """One part of each raw value, in capitals, or null where the value lacks it.

    >>> part(pa.array(["SMITH, John A", "Dr Ann van Dyke"]), "name", "surname").to_pylist()
    ['SMITH', 'VAN DYKE']
    """
    check_part(parser, part)
    grammar = GRAMMARS[parser]
    parsed = parse(fold(values), parser, edits)
    words = parsed.words.select(parsed.having(grammar.parts[part]))
    if table := grammar.standardised.get(part):
        words = words.standardise(lexicon((table,), edits))
    text = words.join()
    return without(text, pc.equal(text, ""))


def plain_name(folded: pa.Array, edits: Edits) -> pa.Array:
    """Forenames, surname and generation in that order, without titles or degrees."""
    parsed = parse(folded, "name", edits)
    words = parsed.words
    unparsed = (np.diff(words.offsets) > LONGEST_SHAPE)[words.rows]
    rank = parsed.having("S") + 2 * parsed.having("J")
    order = np.argsort(3 * words.rows.astype(np.int64) + rank, kind="stable")
    kept = (parsed.having("GMSJ") | unparsed)[order]
    # Only a generation is abbreviated: Junior and Senior are also names.
    standard = lexicon(("name",), edits).standard(words.vocabulary)
    codes = words.codes + len(standard) * parsed.having("J")
    vocabulary = pa.concat_arrays([words.vocabulary, standard])
    return Words(vocabulary, codes[order], words.offsets).select(kept).join()
