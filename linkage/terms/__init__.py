"""Finding dictionary terms, however spelt, in free text (Tissot and Dobson 2019)."""

from linkage.terms.files import read_dictionary, read_labelled, write_search
from linkage.terms.search import count_mentions, find_mentions, learn_variants, select_notes
from linkage.terms.tuning import Labelled, held_out, tune, tune_as_paper, tune_thresholds
from udfs.terms.dictionary import Dictionary
from udfs.terms.mentions import Finder
from udfs.terms.rule import DEFAULT_RULE, PAPER_RULE, Rule
from udfs.terms.trie import Trie
from udfs.terms.variants import find_variants

__all__ = [
    "DEFAULT_RULE",
    "PAPER_RULE",
    "Dictionary",
    "Finder",
    "Labelled",
    "Rule",
    "Trie",
    "count_mentions",
    "find_mentions",
    "find_variants",
    "held_out",
    "learn_variants",
    "read_dictionary",
    "read_labelled",
    "select_notes",
    "tune",
    "tune_as_paper",
    "tune_thresholds",
    "write_search",
]
