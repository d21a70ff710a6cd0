"""The tables of words: each word's standard form, and its role in a name or address."""

import tomllib
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.clean.text import fold, space_punctuation

Edits = tuple[tuple[str, str], ...]


class Lexicon:
    def __init__(self, standards: dict[str, str], roles: dict[str, str]) -> None:
        self.roles = sorted(set(roles.values()))
        self.role_words = pa.array(list(roles), pa.string())
        # The last code, -1, is for a word with no role.
        self.role_codes = np.array([*map(self.roles.index, roles.values()), -1])
        self._words = pa.array(list(standards), pa.string())
        self._standards = pa.array(list(standards.values()), pa.string())

        # Phrases form a trie. Its states are their beginnings, and state 0 is the empty one.
        phrases = [tuple(phrase.split()) for phrase in standards if " " in phrase]
        beginnings = sorted({(), *(p[:end] for p in phrases for end in range(1, len(p) + 1))})
        states = {beginning: state for state, beginning in enumerate(beginnings)}
        words = sorted({word for phrase in phrases for word in phrase})
        places = {word: place for place, word in enumerate(words, 1)}
        self._phrase_words = pa.array(words, pa.string())
        self.steps = np.zeros((len(states), len(words) + 1), np.int32)
        for beginning in beginnings[1:]:
            self.steps[states[beginning[:-1]], places[beginning[-1]]] = states[beginning]
        texts = [" ".join(beginning) for beginning in beginnings]
        self.complete = np.array([text in standards for text in texts])
        self.phrases = pa.array(["-", *texts[1:]], pa.string())

    def phrase_words_in(self, vocabulary: pa.Array) -> np.ndarray:
        """Each word's column in `steps`, or 0 if no phrase holds it."""
        return pc.index_in(vocabulary, self._phrase_words).fill_null(-1).to_numpy() + 1

    def standard(self, vocabulary: pa.Array) -> pa.Array:
        return pc.coalesce(self._standards.take(pc.index_in(vocabulary, self._words)), vocabulary)


@cache
def _table(name: str) -> dict[str, dict[str, str]]:
    return tomllib.loads(files("udfs.clean").joinpath(f"tables/{name}.toml").read_text("utf-8"))


def _as_words(text: str) -> str:
    spaced = space_punctuation(fold(pa.array([text])), keep="&'")[0].as_py()
    return " ".join(spaced.replace("'", "").split())


@lru_cache(maxsize=64)
def lexicon(tables: tuple[str, ...], edits: Edits = ()) -> Lexicon:
    """The package's tables, then a user's edits. An edited word takes the role of its new form."""
    standards, roles = {}, {}
    for name in tables:
        for role, entries in _table(name).items():
            for standard, variants in entries.items():
                for word in filter(None, [standard, *variants.split(", ")]):
                    standards[word], roles[word] = standard, role
    listed_standards, listed_roles = dict(standards), dict(roles)
    for raw_word, raw_form in edits:
        word, form = _as_words(raw_word), _as_words(raw_form)
        standards[word] = form if form == word else listed_standards.get(form, form)
        roles.pop(word, None)
        if form != word and form in listed_roles:
            roles[word] = listed_roles[form]
    standards.pop("", None)
    return Lexicon(standards, roles)
