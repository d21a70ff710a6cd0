"""64-bit hashes that are the same on every machine. Zero always means "missing"."""

import numpy as np
import pyarrow as pa

from udfs.jit import compiled, inlined

FNV_START, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, whose multiples spread evenly


def hash_strings(strings: pa.Array, salt: int = 0) -> np.ndarray:
    """A uint64 for each string, and 0 for a null or an empty one."""
    strings = strings.cast(pa.large_string())
    _, offsets, data = strings.buffers()
    if len(strings) == 0 or data is None:
        return np.zeros(len(strings), np.uint64)
    bounds = np.frombuffer(offsets, np.int64)[strings.offset : strings.offset + len(strings) + 1]
    # Numba would compile once for writable buffers and again for read-only ones.
    hashes = _hash_spans(_read_only(np.frombuffer(data, np.uint8)), _read_only(bounds), salt)
    if strings.null_count:
        hashes[strings.is_null().to_numpy(zero_copy_only=False)] = 0
    return hashes


def hash_cells(strings: pa.Array, separator: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Split strings of `width` cells each.

    Returns the (width, strings) hashes, and where each cell starts and ends in the array's data.
    """
    _, offsets, data = strings.buffers()
    ends = np.frombuffer(offsets or bytes(4), np.int32)[strings.offset :][: len(strings) + 1]
    return _hash_cells(
        _read_only(np.frombuffer(data or b"", np.uint8)), _read_only(ends), separator, width
    )


def number_hashes(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each hash's number among the distinct ones, and a position of each of those."""
    distinct = pa.array(hashes).dictionary_encode()
    numbers, examples = distinct.indices.to_numpy(), np.empty(len(distinct.dictionary), np.int64)
    examples[numbers] = np.arange(len(hashes))
    return numbers, examples


def sort_hashes(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order that sorts the hashes, and the sorted hashes."""
    # NumPy sorts values far faster than it finds their order. So each row number rides in the low
    # bits of its hash, and a merge sort, quick on what is nearly in order, settles those bits.
    bits = len(hashes).bit_length()
    order = np.sort(hashes >> bits << bits | np.arange(len(hashes))) & (1 << bits) - 1
    hashes = hashes[order]
    settled = np.argsort(hashes, kind="stable")
    return order[settled], hashes[settled]


def mix(hashes: np.ndarray, salt: int = 0) -> np.ndarray:
    """An unrelated hash of each hash, one for every salt."""
    return _mix_all(hashes.astype(np.uint64), salt)


def uniform(hashes: np.ndarray, salt: int) -> np.ndarray:
    """Numbers in [0, 1) for sampling that does not depend on row order or partitioning."""
    return (mix(hashes, salt) >> np.uint64(11)) * 2.0**-53


def bucket_of(hashes: np.ndarray, buckets: int) -> np.ndarray:
    """Spread hashes evenly over 0 .. buckets - 1."""
    low = hashes.view(np.uint64) & np.uint64(0xFFFFFFFF)
    return ((low * np.uint64(buckets)) >> np.uint64(32)).astype(np.int32)


@inlined
def scramble(bits: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def hash_units(units: np.ndarray, salt: int) -> np.uint64:
    """FNV-1a over bytes, code points or states, finalised. Never zero."""
    bits = scramble(np.uint64(salt) + FNV_START)
    for unit in units:
        bits = (bits ^ np.uint64(unit)) * FNV_PRIME
    return max(scramble(bits), np.uint64(1))


@compiled
def hash_rows(rows: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(rows), np.uint64)
    for row in range(len(rows)):
        hashes[row] = hash_units(rows[row], 0)
    return hashes


@compiled
def _hash_spans(data: np.ndarray, bounds: np.ndarray, salt: int) -> np.ndarray:
    hashes = np.zeros(len(bounds) - 1, np.uint64)
    for row in range(len(hashes)):
        if bounds[row + 1] > bounds[row]:
            hashes[row] = hash_units(data[bounds[row] : bounds[row + 1]], salt)
    return hashes


@compiled
def _hash_cells(
    data: np.ndarray, ends: np.ndarray, separator: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    count = len(ends) - 1
    hashes, bounds = np.empty((width, count), np.uint64), np.zeros(2 * width * count + 1, np.int32)
    for row in range(count):
        at, end = np.uint64(ends[row]), np.uint64(ends[row + 1])
        for column in range(width):
            cell, bits = 2 * (row * width + column), FNV_START
            bounds[cell] = at
            while at < end and data[at] != separator:
                bits, at = (bits ^ np.uint64(data[at])) * FNV_PRIME, at + np.uint64(1)
            hashes[column, row], bounds[cell + 1] = scramble(bits), at
            at = min(at + np.uint64(1), end)
    bounds[-1] = ends[-1]
    return hashes, bounds


@compiled
def _mix_all(hashes: np.ndarray, salt: int) -> np.ndarray:
    offset = np.uint64(salt + 1) * GOLDEN
    for row in range(len(hashes)):
        hashes[row] = scramble(hashes[row] + offset)
    return hashes


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
