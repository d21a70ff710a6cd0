"""Measure address parsing against labelled addresses, and the speed of standardising.

    python scripts/benchmark_parsing.py FOLDER [--records 1000000]

FOLDER holds addresses.jsonl: one object a line, with text, tokens and usaddress's labels.
"""

import argparse
import json
import random
import re
import time
from pathlib import Path

import pyarrow as pa

from udfs.clean import Cleaning, clean

CHUNK = 50_000
# For each part: its field type, and the labels that belong to it.
LABELS = {
    "house_number": ("house_number", "AddressNumber.*"),
    "street": ("street", "StreetName.*"),
    "unit": ("identifier", "OccupancyIdentifier"),
    "box": ("identifier", "USPSBoxID"),
    "city": ("city", "PlaceName"),
    "postcode": ("postcode", "ZipCode"),
}


def labelled(address: dict, labels: str) -> str:
    pairs = zip(address["tokens"], address["labels"], strict=True)
    return " ".join(token for token, label in pairs if re.fullmatch(labels, label))


def report_accuracy(title: str, addresses: list[dict]) -> None:
    """A part is right when it equals the labelled words, both cleaned."""
    texts = pa.array([address["text"] for address in addresses])
    wrong: set[int] = set()
    print(title)
    for part, (kind, labels) in LABELS.items():
        found = clean(texts, Cleaning(kind, part=f"address.{part}")).to_pylist()
        truth = clean(
            pa.array([labelled(address, labels) for address in addresses]), Cleaning(kind)
        )
        pairs = list(zip(found, truth.to_pylist(), strict=True))
        wrong.update(row for row, (ours, theirs) in enumerate(pairs) if ours != theirs)
        right = [ours == theirs for ours, theirs in pairs if ours or theirs]
        print(f"  {part:13}{sum(right) / len(right):7.1%} of {len(right)}")
    print(f"  {'all six':13}{1 - len(wrong) / len(addresses):7.1%} of {len(addresses)}")


def invent(addresses: list[dict], count: int, rng: random.Random) -> tuple[pa.Array, pa.Array]:
    """Nearly all distinct, so that nothing is gained from repeated values."""
    words = ["".join(rng.choices("abcdefghilmnoprstu" * 9 + "é", k=7)).title() for _ in range(9999)]
    forms = ["{} {}", "{}, {} A", "Dr. {} J. {} Jr.", "{} van der {}"]
    names = [rng.choice(forms).format(*rng.choices(words, k=2)) for _ in range(count)]
    texts = [
        re.sub(r"\d+", str(rng.randrange(1, 99_999)), address["text"], count=1)
        for address in rng.choices(addresses, k=count)
    ]
    return pa.array(names), pa.array(texts)


def report_speed(addresses: list[dict], records: int) -> None:
    rng = random.Random(1)
    of_names = [Cleaning("full_name")]
    of_names += [Cleaning("surname", part=f"name.{part}") for part in ("given", "surname")]
    of_texts = [Cleaning("address")]
    of_texts += [Cleaning(kind, part=f"address.{part}") for part, (kind, _) in LABELS.items()]
    seconds = 0.0
    for start in range(0, records, CHUNK):
        names, texts = invent(addresses, min(CHUNK, records - start), rng)
        started = time.process_time()
        for values, cleanings in ((names, of_names), (texts, of_texts)):
            for cleaning in cleanings:
                clean(values, cleaning)
        seconds += time.process_time() - started
    print(f"{records:,} names and addresses into ten fields: {seconds:.1f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--records", type=int, default=1_000_000)
    arguments = parser.parse_args()
    lines = (arguments.folder / "addresses.jsonl").read_text("utf-8").splitlines()
    addresses = [json.loads(line) for line in lines]
    report_accuracy("Used in writing the rules", addresses[0::2])
    report_accuracy("Held out", addresses[1::2])
    report_speed(addresses, arguments.records)


if __name__ == "__main__":
    main()
