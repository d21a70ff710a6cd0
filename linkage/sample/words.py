"""Vocabularies: a few familiar words, then a long tail of invented ones, with Zipf frequencies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

# Each given name is followed by its short forms.
WOMEN = """Mary/Molly Elizabeth/Liz/Beth Sarah/Sally Margaret/Maggie/Peggy Susan/Sue Jennifer/Jenny
Anna/Annie Patricia/Pat Emma Katherine/Kate/Kathy Laura Barbara/Barb Helen/Nell Rebecca/Becky Julia
Deborah/Debbie Maria Jessica/Jess Alice Victoria/Vicky Ruth Christine/Chris Grace Dorothy/Dot Hannah
Samantha/Sam Olivia Abigail/Abby Claire Frances/Fran Sofia Judith/Judy Amina Pamela/Pam Priya Zoë
Eleanor/Ellie Chloé Joanna/Jo Mei"""
MEN = """John/Jack James/Jim/Jimmy David/Dave Robert/Bob/Rob Michael/Mike William/Bill/Will Paul
Thomas/Tom Richard/Rick/Dick Daniel/Dan Joseph/Joe Mark Christopher/Chris Andrew/Andy Peter/Pete
Charles/Charlie George Matthew/Matt Anthony/Tony Edward/Ed/Ted Stephen/Steve Samuel/Sam José Henry
Benjamin/Ben Nicholas/Nick Alexander/Alex Patrick/Pat Timothy/Tim Omar Kenneth/Ken Luis Gregory/Greg
Frederick/Fred Ian Lawrence/Larry Arjun Philip/Phil André Wei"""
SURNAMES = """Smith Jones Brown Taylor Williams Johnson Wilson Miller Davis García Clark Walker Lee
Martin Thompson White Hall Wright Patel Green Baker Lewis Young King Hill Nguyen Scott Murphy Turner
Campbell Evans Cooper Khan Ward Morris Kelly O'Brien Bell Chen Reed Cook Price Gray Müller Hughes
Foster McDonald Shaw Silva Fisher Kowalski Hunt Mason Rossi Dixon Okafor Holmes Cohen Webb Novak"""
STREETS = """High Church Station Park Mill Main School Oak Bridge Market Victoria Orchard Spring
Meadow Castle Queen Chapel River Maple Hill Lake Garden Willow Forest Harbour Cedar North Union"""

SHORT_FORMS = {
    name: short for name, *short in (entry.split("/") for entry in f"{WOMEN} {MEN}".split())
}


@dataclass(frozen=True)
class Sounds:
    """What the syllables of a language are made of."""

    onsets: Sequence[str]
    vowels: Sequence[str]
    codas: Sequence[str]


SOUNDS = Sounds(
    onsets="b br c ch cl d dr f fl g gr h j k l m n p pr r s sh st t th tr v w y z".split(),
    vowels="a e i o u a e i o ai ea ou".split(),
    codas=["", "", "", "", "", "l", "m", "n", "r", "s", "ck", "nd", "rt"],
)


@dataclass(frozen=True)
class Vocabulary:
    """Words from the commonest down. The word of rank r has weight 1 / (r + flatness)."""

    words: np.ndarray
    flatness: float

    def draw(self, rng: Generator, count: int) -> np.ndarray:
        return self.words[zipf_ranks(rng, count, len(self.words), self.flatness)]


def zipf_ranks(rng: Generator, count: int, size: int, flatness: float) -> np.ndarray:
    weights = 1 / (np.arange(size) + flatness)
    return rng.choice(size, count, p=weights / weights.sum())


def pick(rng: Generator, choices: Sequence[str], count: int) -> np.ndarray:
    return np.array(choices, dtype=object)[rng.integers(len(choices), size=count)]


def invent(
    rng: Generator, size: int, endings: Sequence[str], familiar: str = "", sounds: Sounds = SOUNDS
) -> np.ndarray:
    """Up to `size` different words: the familiar ones, then one or two syllables and an ending."""
    count = 2 * size

    def syllables() -> np.ndarray:
        return pick(rng, sounds.onsets, count) + pick(rng, sounds.vowels, count)

    stems = syllables() + np.where(rng.random(count) < 0.6, syllables(), "")
    invented = stems + pick(rng, sounds.codas, count) + pick(rng, endings, count)
    words = [entry.split("/")[0] for entry in familiar.split()] + [w.title() for w in invented]
    return np.array(list(dict.fromkeys(words))[:size], dtype=object)


@dataclass(frozen=True)
class Names:
    """The names of one community."""

    women: Vocabulary
    men: Vocabulary
    surnames: Vocabulary

    def given(self, rng: Generator, sex: np.ndarray) -> np.ndarray:
        return np.where(sex == "F", self.women.draw(rng, len(sex)), self.men.draw(rng, len(sex)))


def common_names(rng: Generator) -> Names:
    """The commonest given name has about 4% of its sex, and the commonest surname about 1%."""
    surname_endings = ["", "", "son", "ley", "er", "man", "ton", "ford", "ez", "ski", "ini"]
    return Names(
        women=Vocabulary(invent(rng, 2_000, ["a", "ine", "elle", "ia", "y"], WOMEN), 5),
        men=Vocabulary(invent(rng, 1_200, ["", "o", "an", "us", "el"], MEN), 4),
        surnames=Vocabulary(invent(rng, 40_000, surname_endings, SURNAMES), 12),
    )
