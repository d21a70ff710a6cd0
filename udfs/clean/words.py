"""Values as runs of words, held in one flat array so that no step loops over values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.clean.lexicon import Lexicon
from udfs.clean.text import space_punctuation


@dataclass(frozen=True)
class Words:
    vocabulary: pa.Array
    codes: np.ndarray  # for each word, its place in the vocabulary
    offsets: np.ndarray  # value i has the words from offsets[i] up to offsets[i + 1]

    @classmethod
    def split(cls, folded: pa.Array, keep: str = "", apart: str = "") -> "Words":
        """Split at punctuation. Signs in `keep` stay within words; those in `apart` are words."""
        text = space_punctuation(folded, keep + apart + "'`")
        for sign in "'`":
            text = pc.replace_substring(text, sign, "")
        for sign in apart:
            text = pc.replace_substring(text, sign, f" {sign} ")
        lists = pc.ascii_split_whitespace(text)
        words = lists.values.dictionary_encode()
        return cls(words.dictionary, words.indices.to_numpy(), lists.offsets.to_numpy()).filled()

    @cached_property
    def rows(self) -> np.ndarray:
        """For each word, the value that it belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    def select(self, chosen: np.ndarray) -> "Words":
        places = np.flatnonzero(chosen)
        counts = np.bincount(self.rows[places], minlength=len(self.offsets) - 1)
        offsets = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
        return Words(self.vocabulary, self.codes[places], offsets)

    def filled(self) -> "Words":
        """Without the empty words."""
        lengths = pc.binary_length(self.vocabulary).to_numpy()
        return self if lengths.all() else self.select((lengths > 0)[self.codes])

    def group(self, lexicon: Lexicon) -> "Words":
        """Make one word, spaces and all, of each phrase that the lexicon lists."""
        places = lexicon.phrase_words_in(self.vocabulary)[self.codes]
        # No phrase crosses from one value to the next.
        following = np.append(places, 0)
        following[self.offsets] = 0
        starts = np.flatnonzero((places > 0) & (following[1:] > 0))
        states = lexicon.steps[0, places[starts]]
        found = np.zeros(len(places), np.int32)
        lengths = np.zeros(len(places), np.int8)
        length = 1
        while len(starts):
            states = np.where(states > 0, lexicon.steps[states, following[starts + length]], 0)
            starts, states, length = starts[states > 0], states[states > 0], length + 1
            whole = lexicon.complete[states]
            found[starts[whole]], lengths[starts[whole]] = states[whole], length
        starts = np.flatnonzero(found)
        if not len(starts):
            return self
        reach = np.maximum.accumulate(starts + lengths[starts])
        starts = starts[np.append(True, starts[1:] >= reach[:-1])]  # of two that overlap, the first
        codes, kept = self.codes.copy(), np.ones(len(places), bool)
        codes[starts] = len(self.vocabulary) + found[starts]
        for step in range(1, length):
            kept[starts[lengths[starts] > step] + step] = False
        vocabulary = pa.concat_arrays([self.vocabulary, lexicon.phrases])
        return Words(vocabulary, codes, self.offsets).select(kept)

    def standardise(self, lexicon: Lexicon) -> "Words":
        return Words(lexicon.standard(self.vocabulary), self.codes, self.offsets).filled()

    def join(self, separator: str = " ") -> pa.Array:
        lists = pa.ListArray.from_arrays(self.offsets, self.vocabulary.take(self.codes))
        return pc.binary_join(lists, separator)
