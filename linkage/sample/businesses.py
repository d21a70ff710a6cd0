"""Two directories of businesses: names of rare and common words, chains, and shared buildings."""

import numpy as np
from numpy.random import Generator

from linkage.sample.noise import miswrite, move
from linkage.sample.people import PLACE
from linkage.sample.population import Columns, Region, as_text, chance, take
from linkage.sample.tables import Sample, deal, tabulate
from linkage.sample.words import Vocabulary, common_names, invent, pick

TRADES = """Services Construction Consulting Motors Foods Properties Engineering Dental Plumbing
Transport Bakery Electrical Pharmacy Insurance Printing Roofing Software Catering Textiles Travel
Cleaning Furniture Management Manufacturing Opticians Landscaping"""
QUALITIES = "National United Central Premier General Royal Pacific Golden International Northern"
LEGAL_FORMS = ["Limited", "Incorporated", "Company", "Corporation", "LLC", ""]
SHORT = {
    "Limited": "Ltd",
    "Incorporated": "Inc.",
    "Company": "Co.",
    "Corporation": "Corp",
    "and": "&",
    "International": "Intl",
    "Services": "Svcs",
    "Management": "Mgmt",
    "Manufacturing": "Mfg",
}
PASSES = [["phone"], ["postcode", "prefix(name, 3)"], ["postcode", "house_number"], ["name"]]


def businesses(rng: Generator, records: int) -> Sample:
    """Two files that share 60% of their establishments. Each branch of a chain is an entity."""
    count, first, second = deal(rng, records, overlap=0.6)
    region = Region(rng, count)
    firms = _firms(rng, count, region)
    earlier, later = take(firms, first), take(firms, second)
    move(rng, later, region, together=0, alone=0.07)
    renumbered = chance(rng, 0.15, len(second))
    later["phone"][renumbered] = _phones(rng, int(renumbered.sum()))
    for file in (earlier, later):
        file["name"][:] = [_reworded(rng, name) for name in file["name"]]
        miswrite(rng, file)
        file["phone"][chance(rng, 0.25, len(file["phone"]))] = None
    fields = {"name": "business_name", **PLACE, "phone": "phone"}
    return tabulate(rng, [earlier, later], fields, PASSES)


def _firms(rng: Generator, count: int, region: Region) -> Columns:
    surnames = common_names(rng).surnames
    styles = [
        surnames.draw(rng, count),
        surnames.draw(rng, count) + " and " + surnames.draw(rng, count),
        Vocabulary(invent(rng, 20_000, ["ex", "ica", "tek", "on", "is"]), 500).draw(rng, count),
        pick(rng, QUALITIES.split(), count) + " " + pick(rng, list(region.towns), count),
    ]
    trade = Vocabulary(np.array(TRADES.split(), dtype=object), 3).draw(rng, count)
    name = np.choose(rng.choice(4, count, p=[0.4, 0.15, 0.3, 0.15]), styles)
    name = name + " " + trade + " " + pick(rng, LEGAL_FORMS, count)

    def shared(rate: float, by: int) -> np.ndarray:
        """Row numbers, some of which point at one of a few rows."""
        few = rng.choice(count, max(1, int(count * rate / by)))
        return np.where(chance(rng, rate, count), rng.choice(few, count), np.arange(count))

    building = shared(0.2, by=10)
    return {
        "entity": np.arange(count),
        "home": building,
        "name": name[shared(0.06, by=12)],
        **take(region.addresses(rng, count), building),
        "phone": _phones(rng, count),
    }


def _phones(rng: Generator, count: int) -> np.ndarray:
    return "555" + as_text(rng.integers(1_000_000, 10_000_000, count))


def _reworded(rng: Generator, name: str) -> str:
    words = name.split()
    shorten, drop, reorder, article, shout = rng.random(5) < (0.4, 0.2, 0.03, 0.03, 0.2)
    if drop:
        words.pop()
    if shorten:
        words = [SHORT.get(word, word) for word in words]
    if reorder:
        words = [*words[1:], words[0]]
    text = " ".join(["The", *words] if article else words)
    return text.upper() if shout else text
