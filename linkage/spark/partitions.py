"""Sending each bucket to a Spark partition of its own."""

import numpy as np


def tickets_for(buckets: int) -> list[int]:
    """For each partition, an integer that Spark's hash partitioning sends there.

    Hashing the bucket numbers themselves would leave a third of the partitions empty and others
    with several buckets. If Spark changed its hash, only that balance would be lost.
    """
    tickets = np.arange(32 * buckets + 1000, dtype=np.uint32)
    partitions, first = np.unique(_murmur3(tickets) % buckets, return_index=True)
    found = dict(zip(partitions.tolist(), first.tolist(), strict=True))
    return [found.get(partition, 0) for partition in range(buckets)]


def _murmur3(numbers: np.ndarray) -> np.ndarray:
    """Spark's `hash()` of 32-bit integers."""
    bits = numbers * np.uint32(0xCC9E2D51)
    bits = (bits << 15 | bits >> 17) * np.uint32(0x1B873593) ^ np.uint32(42)
    bits = (bits << 13 | bits >> 19) * np.uint32(5) + np.uint32(0xE6546B64) ^ np.uint32(4)
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    return (bits ^ bits >> 16).view(np.int32)
