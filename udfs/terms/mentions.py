"""Finding the mentions of terms in notes, given the known misspellings of their words."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa

from udfs.jit import compiled
from udfs.terms.dictionary import Dictionary, long_enough, read_phrases
from udfs.terms.rule import compare
from udfs.terms.trie import Integers, Nodes, Packed, Trie, build, child
from udfs.terms.words import LONGEST_WORD, Places, fold, slices, split

REMEMBERED = 500_000

MEANING = pa.schema(
    {
        "term": pa.string(),
        "string_sim": pa.float64(),
        "phonetic_sim": pa.float64(),
        "misspelt": pa.bool_(),
        "ambiguous": pa.bool_(),
        "other_terms": pa.list_(pa.string()),
    }
)


class _Meaning(NamedTuple):
    term: str
    string_sim: float
    phonetic_sim: float
    misspelt: bool
    ambiguous: bool
    other_terms: list[str]


class Finder:
    """Searches notes for terms. `variants` holds pairs of a misspelling and a dictionary word.

    >>> finder = Finder(Dictionary.of(["Ácido fólico"], "pt"), [("folco", "folico")])
    >>> (mention,) = finder.find(pa.array(["toma ACIDO FOLCO"])).to_pylist()
    >>> mention["start"], mention["text"], mention["term"]
    (5, 'ACIDO FOLCO', 'Ácido fólico')
    """

    def __init__(
        self, dictionary: Dictionary, variants: Iterable[tuple[str, str]] = (), distance: int = 0
    ) -> None:
        self._dictionary, self._distance = dictionary, distance
        self._numbers = {word: number for number, word in enumerate(dictionary.words)}
        self._spellings: dict[str, tuple[int, ...]] = {w: (n,) for w, n in self._numbers.items()}
        for variant, word in set(variants):
            if word in self._numbers and dictionary.may_be_variant(variant):
                self._spellings[variant] = (*self._spellings.get(variant, ()), self._numbers[word])
        self._trie = Trie(list(filter(long_enough, self._spellings)) if distance else [])
        phrases = dictionary.phrases
        numbered = [[self._numbers[word] for word in phrase.words] for phrase in phrases]
        self._phrases = build(Packed.of_numbers(numbered))
        self._punctuated = np.array(
            [sum(flag << at for at, flag in enumerate(p.punctuated)) for p in phrases], np.int64
        )
        self._readings: dict[str, tuple[int, ...]] = {}
        self._meanings: dict[str, _Meaning] = {}

    def find(self, notes: pa.Array) -> pa.RecordBatch:
        """A row a mention: `note` (its index), `start`, `end`, `text`, then `MEANING`."""
        for memory in (self._readings, self._meanings):
            if len(memory) > REMEMBERED:
                memory.clear()
        words = split(notes)
        encoded = words.text.dictionary_encode()
        readings = self._read(encoded.dictionary.to_pylist())
        first, last, phrases = _spans(
            encoded.indices.to_numpy(), readings, words.places, self._phrases, self._punctuated
        )
        text = words.spanning(first, last).cast(pa.string())
        meanings = self._interpret(text, phrases)
        places = words.places
        return pa.record_batch(
            [places.note[first], places.start[first], places.end[last], text, *meanings.columns],
            names=["note", "start", "end", "text", *MEANING.names],
        )

    def _read(self, words: list[str]) -> Packed:
        """For each word, the numbers of the dictionary words that it may stand for."""
        readings = list(map(self._readings.get, words))
        new = [at for at, reading in enumerate(readings) if reading is None]
        for at, reading in zip(new, self._look_up([words[at] for at in new]), strict=True):
            readings[at] = reading
            if len(words[at]) <= LONGEST_WORD:
                self._readings[words[at]] = reading
        return Packed.of_numbers(cast(list[tuple[int, ...]], readings))

    def _look_up(self, words: list[str]) -> list[tuple[int, ...]]:
        folded = list(map(fold, words))
        numbers = {word: self._spellings.get(word, ()) for word in folded}
        if self._distance:
            suspects = filter(self._dictionary.may_be_misspelt, numbers)
            unknown = [word for word in suspects if not numbers[word]]
            results = self._trie.search_many(unknown, self._distance)
            for word, near in zip(unknown, results, strict=True):
                numbers[word] = tuple({n for known, _ in near for n in self._spellings[known]})
        return [numbers[word] for word in folded]

    def _interpret(self, text: pa.StringArray, phrases: Packed) -> pa.RecordBatch:
        """The meaning of a mention depends on its text alone, so each text is scored once."""
        encoded = text.dictionary_encode()
        distinct = encoded.dictionary.to_pylist()
        _, examples = np.unique(encoded.indices.to_numpy(), return_index=True)
        new = {t: at for t, at in zip(distinct, examples, strict=True) if t not in self._meanings}
        for found, at in zip(read_phrases(list(new)), new.values(), strict=True):
            candidates = phrases.values[phrases.offsets[at] : phrases.offsets[at + 1]]
            self._meanings[found.term] = self._choose(found.words, candidates.tolist())
        rows = pa.array([self._meanings[t] for t in distinct], pa.struct(MEANING))
        return pa.RecordBatch.from_struct_array(rows).take(encoded.indices)

    def _choose(self, words: tuple[str, ...], candidates: Sequence[int]) -> _Meaning:
        """The term that sounds most alike; ties go to the one that looks most alike."""
        scored = []
        for phrase in (self._dictionary.phrases[candidate] for candidate in candidates):
            pair = compare(" ".join(words), " ".join(phrase.words), self._dictionary.language)
            scored.append((-pair.phonetic_sim, -pair.string_sim, phrase.term, phrase.words))
        (phonetic, string, term, spelling), *others = sorted(scored)
        rivals = [other[2] for other in others]
        return _Meaning(term, -string, -phonetic, words != spelling, bool(rivals), rivals)


def mention_batches(
    batches: Iterable[pa.RecordBatch],
    dictionary: Dictionary,
    variants: Iterable[tuple[str, str]],
    distance: int,
) -> Iterator[pa.RecordBatch]:
    """From batches of `document_id` and `text` to batches of mentions."""
    finder = Finder(dictionary, variants, distance)
    for batch in slices(batches):
        found = finder.find(batch["text"])
        ids = batch["document_id"].take(found["note"])
        yield found.set_column(0, "document_id", ids)


@compiled
def _spans(
    words: np.ndarray, readings: Packed, places: Places, phrases: Nodes, punctuated: Integers
) -> tuple[Integers, Integers, Packed]:
    """The leftmost longest mentions: first word, last word, and the phrases that each may be."""
    firsts, lasts, offsets = [0][:0], [0][:0], [0]
    entries, nodes = [0][:0], [0]
    for opener in np.flatnonzero(_openers(phrases, readings)[words]):
        first = int(opener)
        if len(lasts) and first <= lasts[-1]:
            continue
        # `nodes[live:]` holds the beginnings of phrases that the words so far may be.
        nodes.clear()
        nodes.append(0)
        live, last, longest, punctuation = 0, first, -1, 0
        while live < len(nodes) and last < len(words) and places.note[last] == places.note[first]:
            if last > first and places.after_punctuation[last]:
                punctuation |= 1 << last - first
            reached = len(nodes)
            _advance(phrases, nodes, live, readings, words[last])
            for at in range(reached, len(nodes)):
                entry = np.int64(phrases.entries[nodes[at]])
                if entry >= 0 and not punctuation & ~punctuated[entry]:
                    while longest < last and len(entries) > offsets[-1]:
                        entries.pop()  # a longer phrase displaces the shorter ones
                    entries.append(int(entry))
                    longest = last
            live, last = reached, last + 1
        if longest >= 0:
            firsts.append(first)
            lasts.append(longest)
            offsets.append(len(entries))
    found = Packed(np.array(entries).astype(np.uint32), np.array(offsets))
    return np.array(firsts), np.array(lasts), found


@compiled
def _openers(phrases: Nodes, readings: Packed) -> np.ndarray:
    """Whether each distinct word can begin a term."""
    numbers, offsets = readings
    opens = np.zeros(len(offsets) - 1, np.bool_)
    for word in range(len(opens)):
        for reading in range(offsets[word], offsets[word + 1]):
            opens[word] |= child(phrases, 0, numbers[reading]) >= 0
    return opens


@compiled
def _advance(phrases: Nodes, nodes: list[int], live: int, readings: Packed, word: int) -> None:
    """Append the nodes that a word leads to from `nodes[live:]`."""
    for at in range(live, len(nodes)):
        for reading in range(readings.offsets[word], readings.offsets[word + 1]):
            below = child(phrases, nodes[at], readings.values[reading])
            if below >= 0:
                nodes.append(below)
