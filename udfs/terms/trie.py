"""A trie in three arrays, searched within Levenshtein distance 0, 1 or 2.

A trie is bushy near its root, so edits spent there are what costs time. Either the first half of
a query leaves an edit to spare, or its second half needs none. So the words are held forwards and
backwards, and each search is strict until it has passed the half that it starts with.
"""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from udfs.jit import compiled, hot, inlined
from udfs.spelling.similarity import CodePoints, code_points

Integers = NDArray[np.int64]
Row = tuple[int, int, int]

MAX_DISTANCE = 2
_BAND = 2 * MAX_DISTANCE + 1
_NO_LETTER = 0xFFFFFFFF


class Packed(NamedTuple):
    """Sequence i is `values[offsets[i] : offsets[i + 1]]`."""

    values: CodePoints
    offsets: Integers

    @classmethod
    def of_words(cls, words: Sequence[str]) -> "Packed":
        return cls(code_points("".join(words)), _offsets(words))

    @classmethod
    def of_numbers(cls, lists: Sequence[Sequence[int]]) -> "Packed":
        return cls(np.fromiter(chain.from_iterable(lists), np.uint32), _offsets(lists))


def _offsets(sequences: Sequence[Sequence[object]]) -> Integers:
    return np.array([0, *accumulate(map(len, sequences))], np.int64)


class Nodes(NamedTuple):
    """Breadth first, so the children of node n are `children[n]` up to `children[n + 1]`."""

    labels: CodePoints
    children: NDArray[np.int32]
    entries: NDArray[np.int32]  # the sequence that ends here, or -1


class Trie:
    """A set of words, searched exactly as given: fold case and accents beforehand.

    >>> Trie(["dipirona", "diazepam"]).search("diazepan", 1)
    [('diazepam', 1)]
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.words = sorted(set(words))
        reverse = sorted((word[::-1], entry) for entry, word in enumerate(self.words))
        backward = build(Packed.of_words([word for word, _ in reverse]))
        entries = np.array([*(entry for _, entry in reverse), -1], np.int32)[backward.entries]
        # Bare arrays, which Numba takes several times quicker than named tuples.
        self._arrays = (*build(Packed.of_words(self.words)), *backward._replace(entries=entries))

    def search(self, query: str, distance: int) -> list[tuple[str, int]]:
        """The words within `distance` of the query, each with its distance, in word order."""
        return self.search_many([query], distance)[0]

    def search_many(self, queries: Sequence[str], distance: int) -> list[list[tuple[str, int]]]:
        """`search` for each query, in one compiled call."""
        if not 0 <= distance <= MAX_DISTANCE:
            raise ValueError(f"Expected a distance from 0 to {MAX_DISTANCE}; got {distance}.")
        results: list[list[tuple[str, int]]] = [[] for _ in queries]
        for query, entry, edits in _search(self._arrays, *Packed.of_words(queries), distance):
            results[query].append((self.words[entry], edits))
        return results


@compiled
def build(sequences: Packed) -> Nodes:
    """The trie of sequences that are sorted and distinct."""
    values, offsets = sequences
    room = len(values) + 2
    labels, children = np.zeros(room, np.uint32), np.zeros(room, np.int32)
    entries = np.full(room, -1, np.int32)
    below = [(0, len(offsets) - 1, 0)]  # for each node: its range of sequences, and its depth
    node = 0
    while node < len(below):
        first, stop, depth = below[node]
        children[node] = len(below)
        if first < stop and offsets[first + 1] - offsets[first] == depth:
            entries[node] = first
            first += 1
        while first < stop:
            label, last = values[offsets[first] + depth], first + 1
            while last < stop and values[offsets[last] + depth] == label:
                last += 1
            labels[len(below)] = label
            below.append((first, last, depth + 1))
            first = last
        node += 1
    children[node] = node
    return Nodes(labels[:node].copy(), children[: node + 1].copy(), entries[:node].copy())


@inlined
def child(nodes: Nodes, node: int, label: int) -> int:
    """The child with this label, or -1."""
    low, high = np.int64(nodes.children[node]), np.int64(nodes.children[node + 1])
    while low < high:
        middle = (low + high) // 2
        if nodes.labels[middle] == label:
            return int(middle)
        if nodes.labels[middle] < label:
            low = middle + 1
        else:
            high = middle
    return -1


@inlined
def _next_row(row: Row, matches: int, inside: int, first_edit: int, last_edit: int) -> Row:
    """One step of Levenshtein's table, on the five cells around its diagonal.

    A row is three bit sets: the cells reached with two edits to spare, with one, and with none.
    Bit j of a row at depth d stands for the first d + j - 2 letters of the query. The last three
    arguments are the cells inside the query, and those where each edit may be spent.
    """
    two = row[0] & matches
    one = row[1] & matches | (row[0] | row[0] >> 1 | two << 1) & inside & first_edit | two
    none = row[2] & matches | (row[1] | row[1] >> 1 | one << 1) & inside & last_edit | one
    return two, one, none


@inlined
def _first_row(distance: int) -> Row:
    if distance == 0:
        return 0, 0, 0b00100
    return (0, 0b00100, 0b01100) if distance == 1 else (0b00100, 0b01100, 0b11100)


@hot
def _walk(
    nodes: Nodes,
    padded: CodePoints,
    distance: int,
    strict_until: tuple[int, int],
    stack: Integers,
    hits: Integers,
) -> int:
    """Depth first. Writes `4 * entry + edits` for each word found, and returns their number."""
    labels, children, entries = nodes
    stack[0, 0], stack[0, 1] = 0, 0
    stack[0, 2], stack[0, 3], stack[0, 4] = _first_row(distance)
    waiting, found = 1, 0
    while waiting:
        waiting -= 1
        node, depth = stack[waiting, 0], stack[waiting, 1]
        row = (stack[waiting, 2], stack[waiting, 3], stack[waiting, 4])
        last = len(padded) - 2 * _BAND - depth + MAX_DISTANCE  # the bit of the whole query
        if last < _BAND and row[2] >> last & 1 and entries[node] >= 0:
            hits[found] = 4 * entries[node] + distance - (row[0] >> last & 1) - (row[1] >> last & 1)
            found += 1
        inside = (1 << min(last, _BAND)) - 1
        first_edit = -1 << min(max(strict_until[0] - depth + 1, 0), _BAND)
        last_edit = -1 << min(max(strict_until[1] - depth + 1, 0), _BAND)
        for below in range(children[node], children[node + 1]):
            matches = 0
            for j in range(_BAND):
                matches |= (padded[depth + j] == labels[below]) << j
            two, one, none = _next_row(row, matches, inside, first_edit, last_edit)
            if none:
                stack[waiting, 0], stack[waiting, 1] = below, depth + 1
                stack[waiting, 2], stack[waiting, 3], stack[waiting, 4] = two, one, none
                waiting += 1
    return found


@compiled
def _padded(query: CodePoints) -> CodePoints:
    padded = np.full(len(query) + 2 * _BAND, _NO_LETTER, np.uint32)
    for at in range(len(query)):
        padded[MAX_DISTANCE + at] = query[at]
    return padded


@compiled
def _search(
    arrays: tuple[np.ndarray, ...], queries: CodePoints, offsets: Integers, distance: int
) -> list[tuple[int, int, int]]:
    """Each (query, entry, edits) within the distance, in order."""
    forward, backward = Nodes(*arrays[:3]), Nodes(*arrays[3:])
    room = len(forward.labels) + len(backward.labels)
    stack, hits = np.empty((room, 5), np.int64), np.empty(room, np.int64)
    found = [(0, 0, 0) for _ in range(0)]
    for index in range(len(offsets) - 1):
        query = queries[offsets[index] : offsets[index + 1]]
        head = len(query) // 2 if distance else 0
        tail = len(query) - head
        n = _walk(forward, _padded(query), distance, (0, head), stack, hits)
        if distance:
            n += _walk(backward, _padded(query[::-1]), distance, (tail, tail), stack, hits[n:])
        previous = -1
        for hit in np.sort(hits[:n]):  # a word found twice comes first with its fewest edits
            if hit // 4 != previous:
                previous = hit // 4
                found.append((index, previous, hit % 4))
    return found
