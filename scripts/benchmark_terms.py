"""Measure term search: benchmark_terms.py {accuracy,trie,generate,corpus} DATA [--work DIR]

DATA is the folder of spelling data that docs/terms.md describes.
"""

import csv
import random
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from symspellpy import SymSpell, Verbosity
from symspellpy.editdistance import DistanceAlgorithm, EditDistance

from linkage import terms
from linkage.terms.tuning import Accuracy
from udfs.terms.words import fold

NOTES_A_FILE = 250_000


def column(path: Path, name: str) -> list[str]:
    with path.open(encoding="utf-8") as file:
        return [row[name] for row in csv.DictReader(file)]


def ordinary_words(data: Path) -> list[str]:
    return (data / "pt_br_words.txt").read_text("utf-8").split()


def ingredients(data: Path) -> list[str]:
    return column(data / "pt_br_drugs_active_ingredients.csv", "name")


def mistype(text: str, rng: random.Random) -> str:
    at, letter = rng.randrange(len(text)), rng.choice(ascii_lowercase)
    before, old, after = text[:at], text[at], text[at + 1 :]
    return before + rng.choice(
        [after, letter + after, letter + old + after, after[:1] + old + after[1:]]
    )


def accuracy(arguments: Namespace) -> None:
    path = arguments.data / "tissot_dobson_labelled_pairs.csv"
    drugs, words, labels = (column(path, name) for name in ("DRUG", "WORD", "MATCH"))
    pairs = terms.Labelled.of(zip(drugs, words, map("1".__eq__, labels), strict=True), "pt")
    edits = process.cpdist(drugs, words, scorer=Levenshtein.distance)
    results = {f"edit distance <= {k}": Accuracy.of(edits <= k, pairs.matches) for k in (1, 2, 3)}
    results["paper's rule"] = pairs.accuracy(terms.PAPER_RULE)
    results["default rule"] = pairs.accuracy(terms.DEFAULT_RULE)
    for choose in (terms.tune_as_paper, terms.tune_thresholds, terms.tune):
        results[f"{choose.__name__}, held out"] = terms.held_out(pairs, choose)

    names = [*ingredients(arguments.data), *drugs]
    dictionary = terms.Dictionary.of(names, "pt", ordinary_words(arguments.data))

    def searched(rule: terms.Rule) -> np.ndarray:
        variants = [found[:2] for found in terms.find_variants(words, dictionary, rule)]
        mentions = terms.Finder(dictionary, variants).find(pa.array(words)).to_pylist()
        named = {(row["note"], fold(row["term"])) for row in mentions}
        return np.array([pair in named for pair in enumerate(drugs)])

    results["whole search, default rule"] = Accuracy.of(searched(terms.DEFAULT_RULE), pairs.matches)
    unseen = np.zeros(len(words), bool)
    for term in np.unique(pairs.terms):
        unseen |= searched(terms.tune(pairs.where(pairs.terms != term))) & (pairs.terms == term)
    results["whole search, held out"] = Accuracy.of(unseen, pairs.matches)
    for name, result in results.items():
        print(f"{name:28} {result.precision:.3f} {result.recall:.3f} {result.f1:.3f}")
    for name in ("none", "default"):
        ordinary = () if name == "none" else None
        rate = false_alarms(arguments.data, terms.Dictionary.of(names, "pt", ordinary))
        print(f"ordinary words {name}: {1e6 * rate:.0f} in a million everyday words are misspelt")


def false_alarms(data: Path, dictionary: terms.Dictionary) -> float:
    """The share of everyday text that is taken for misspelt terms."""
    path = data / "pt_br_word_frequencies_50k.csv"
    words, counts = column(path, "word"), np.array(column(path, "count"), float)
    variants = [found[:2] for found in terms.find_variants(words, dictionary, terms.DEFAULT_RULE)]
    mentions = terms.Finder(dictionary, variants).find(pa.array(words))
    return counts[mentions.filter(mentions["misspelt"])["note"].to_numpy()].sum() / counts.sum()


def best_milliseconds(search: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        search()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def trie(arguments: Namespace) -> None:
    rng = random.Random(1)
    words = rng.sample(sorted(set(map(fold, ordinary_words(arguments.data)))), 80_000)
    queries = rng.sample([word for word in words if len(word) > 2], 1000)
    for edits in (1, 2):  # a third each with no slip, one and two
        queries[edits * 333 :] = [mistype(query, rng) for query in queries[edits * 333 :]]
    for distance in (0, 1, 2):
        compare_searches(words, queries, distance)


def compare_searches(words: list[str], queries: list[str], k: int) -> None:
    ours = terms.Trie(words)
    symspell = SymSpell(k, distance_comparer=EditDistance(DistanceAlgorithm.LEVENSHTEIN_FAST))
    for word in words:
        symspell.create_dictionary_entry(word, 1)
    scan = partial(process.cdist, scorer=Levenshtein.distance, score_cutoff=k, dtype=np.uint8)
    expected = {(i, words[j]) for i, j in np.argwhere(scan(queries, words) <= k)}
    found = {(i, word) for i, near in enumerate(ours.search_many(queries, k)) for word, _ in near}
    if found != expected:
        sys.exit(f"The trie and the scan differ at distance {k}.")
    searches: dict[str, Callable[[], object]] = {
        "trie, one call": lambda: ours.search_many(queries, k),
        "trie, a call each": lambda: [ours.search(query, k) for query in queries],
        "symspellpy": lambda: [symspell.lookup(query, Verbosity.ALL, k) for query in queries],
        "rapidfuzz": lambda: scan(queries, words),
    }
    print(k, *(f"{name}: {best_milliseconds(run):.1f} ms;" for name, run in searches.items()))


def generate(arguments: Namespace) -> None:
    """Notes of 30 to 70 words: 2% terms, a tenth of them mistyped, and 1% other mistyped words."""
    rng, draw = random.Random(1), np.random.default_rng(1)
    names = sorted(set(map(str.lower, ingredients(arguments.data))))
    stems = sorted({word for name in names for word in name.split() if len(word) > 7})
    while len(names) < 5000:  # the rest are invented from halves of real names
        name = rng.choice(stems)[:5] + rng.choice(stems)[-6:]
        names += [name] * (name not in names)
    path = arguments.data / "pt_br_word_frequencies_50k.csv"
    common, counts = column(path, "word"), np.array(column(path, "count"), float)
    slips = [mistype(name, rng) for name in rng.choices(names, k=200_000)]
    noise = [mistype(word, rng) for word in rng.choices(common, k=1_000_000)]
    vocabulary = pa.array([*common, *names, *slips, *noise])
    groups = ((names, 0.018), (slips, 0.002), (noise, 0.01))
    shares = [0.97 * counts / counts.sum(), *(np.full(len(g), p / len(g)) for g, p in groups)]
    chances = np.concatenate(shares)
    (arguments.work / "notes").mkdir(parents=True)
    (arguments.work / "terms.txt").write_text("\n".join(names), "utf-8")
    for first in range(0, arguments.notes, NOTES_A_FILE):
        ids = np.arange(first, min(first + NOTES_A_FILE, arguments.notes))
        offsets = np.cumsum([0, *draw.integers(30, 71, len(ids))])
        picks = np.repeat(np.arange(len(chances)), draw.multinomial(offsets[-1], chances))
        words = pa.ListArray.from_arrays(offsets, vocabulary.take(draw.permutation(picks)))
        notes = pa.table({"id": ids, "text": pc.binary_join(words, " ")})
        pq.write_table(notes, arguments.work / "notes" / f"{first}.parquet", row_group_size=50_000)


def corpus(arguments: Namespace) -> None:
    """Time the whole command on the generated notes, and sample the memory of its processes."""
    work, start = arguments.work, time.perf_counter()
    command = [sys.executable, "-m", "linkage", "terms", "find", work / "notes", "--language", "pt"]
    command += ["--dictionary", work / "terms.txt", "--output", work / "found"]
    child = subprocess.Popen([*command, "--ordinary", arguments.data / "pt_br_words.txt"])
    peak = 0
    processor: dict[int, float] = {}
    while child.poll() is None:
        try:
            family = [root := psutil.Process(child.pid), *root.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            processor |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        except psutil.NoSuchProcess:
            pass  # a worker ended while being measured
        time.sleep(0.5)
    print(f"{time.perf_counter() - start:.0f} s, {sum(processor.values()):.0f} s of processor time")
    print(f"{peak / 2**30:.1f} GiB at most")
    sys.exit(child.returncode)


if __name__ == "__main__":
    steps = {step.__name__: step for step in (accuracy, trie, generate, corpus)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("work/terms"))
    parser.add_argument("--notes", type=int, default=5_000_000)
    parsed = parser.parse_args()
    steps[parsed.step](parsed)
