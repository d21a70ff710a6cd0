"""String comparators on arrays of code points.

Nothing here allocates: `work` is int32 scratch space of at least `work_size(longest string)`.
"""

import numpy as np

from udfs.jit import hot, inlined, pasted

_LOOKALIKES = (
    "AE AI AO AU BV EI EO EU IO IU OU IY EY CG EF WU WV XK "
    "SZ XS QC UV MN LI QO PR IJ 2Z 5S 8B 1I 1L 0O 0Q CK GJ"
)
SIMILAR = np.zeros((128, 128), np.bool_)
for _first, _second in _LOOKALIKES.encode().split():
    SIMILAR[_first, _second] = SIMILAR[_second, _first] = True
CHAINS = 64  # and the length from which a string's characters are found through them


def work_size(longest: int) -> int:
    return 4 * (longest + 2)


@inlined
def common_prefix(a: np.ndarray, b: np.ndarray) -> int:
    length = 0
    while length < min(len(a), len(b)) and a[length] == b[length]:
        length += 1
    return length


@hot
def _pair_characters(a: np.ndarray, b: np.ndarray, work: np.ndarray) -> tuple[int, int]:
    """Jaro's common characters and transpositions. `work` marks those used in a, then in b."""
    for at in range(len(a) + len(b)):
        work[at] = 0
    window, common = max(0, max(len(a), len(b)) // 2 - 1), 0
    if max(len(a), len(b)) >= CHAINS:
        common = _pair_by_chains(a, b, window, work)
    else:
        for i in range(len(a)):
            for j in range(max(0, i - window), min(len(b), i + window + 1)):
                if a[i] == b[j] and not work[len(a) + j]:
                    work[i] = work[len(a) + j] = 1
                    common += 1
                    break
    out_of_order = j = 0
    for i in range(len(a)):
        if work[i]:
            while not work[len(a) + j]:
                j += 1
            out_of_order += a[i] != b[j]
            j += 1
    return common, out_of_order // 2


@hot
def _pair_by_chains(a: np.ndarray, b: np.ndarray, window: int, work: np.ndarray) -> int:
    """The same pairs in linear time: each place in b leads to the next with a like character."""
    used, following, heads = work[len(a) :], work[len(a) + len(b) :], work[len(a) + 2 * len(b) :]
    for chain in range(CHAINS):
        heads[chain] = len(b)
    for j in range(len(b) - 1, -1, -1):
        following[j], heads[b[j] % CHAINS] = heads[b[j] % CHAINS], j
    common = 0
    for i in range(len(a)):
        chain, end = a[i] % CHAINS, min(len(b), i + window + 1)
        while heads[chain] < i - window and heads[chain] < end:
            heads[chain] = following[heads[chain]]
        before, j = -1, heads[chain]
        while j < end and b[j] != a[i]:
            before, j = j, following[j]
        if j < end:
            work[i] = used[j] = 1
            common += 1
            if before < 0:
                heads[chain] = following[j]
            else:
                following[before] = following[j]
    return common


@pasted
def jaro(a: np.ndarray, b: np.ndarray, work: np.ndarray) -> float:
    common, swaps = _pair_characters(a, b, work)
    return (common / len(a) + common / len(b) + (common - swaps) / common) / 3 if common else 0.0


@pasted
def jaro_winkler(a: np.ndarray, b: np.ndarray, work: np.ndarray) -> float:
    score = jaro(a, b, work)
    return score + 0.1 * min(4, common_prefix(a, b)) * (1 - score) if score > 0.7 else score


@hot
def census(a: np.ndarray, b: np.ndarray, work: np.ndarray) -> float:
    """The US Census Bureau's strcmp95, with look-alike characters and the long-string boost."""
    common, swaps = _pair_characters(a, b, work)
    if common == 0:
        return 0.0
    shorter = min(len(a), len(b))
    credit = common + (0.3 * _pair_lookalikes(a, b, work) if common < shorter else 0.0)
    score = (credit / len(a) + credit / len(b) + (common - swaps) / common) / 3
    if score <= 0.7:
        return score
    prefix, most = 0, min(4, common_prefix(a, b))
    while prefix < most and not _is_digit(a[prefix]):
        prefix += 1
    score += 0.1 * prefix * (1 - score)
    long_enough = shorter > 4 and common > prefix + 1 and 2 * common >= shorter + prefix
    if long_enough and not _is_digit(a[0]):
        score += (1 - score) * (common - prefix - 1) / (len(a) + len(b) - 2 * prefix + 2)
    return score


@pasted
def _pair_lookalikes(a: np.ndarray, b: np.ndarray, work: np.ndarray) -> int:
    found = 0
    for i in range(len(a)):
        if work[i] or a[i] >= 128:
            continue
        for j in range(len(b)):
            if not work[len(a) + j] and b[j] < 128 and SIMILAR[a[i], b[j]]:
                work[len(a) + j] = 1
                found += 1
                break
    return found


@inlined
def _is_digit(character: int) -> bool:
    return 48 <= character <= 57


@hot
def bigram(a: np.ndarray, b: np.ndarray, work: np.ndarray) -> float:
    """Shared bigrams over the geometric mean of the two counts."""
    if min(len(a), len(b)) < 2:
        return 1.0 if len(a) == len(b) == common_prefix(a, b) else 0.0
    for j in range(len(b)):
        work[j] = 0
    shared = 0
    for i in range(len(a) - 1):
        for j in range(len(b) - 1):
            if a[i] == b[j] and a[i + 1] == b[j + 1] and not work[j]:
                work[j] = 1
                shared += 1
                break
    return shared / np.sqrt((len(a) - 1) * (len(b) - 1))


@pasted
def _differing(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both strings without their common prefix and suffix."""
    start, end_a, end_b = common_prefix(a, b), len(a), len(b)
    while min(end_a, end_b) > start and a[end_a - 1] == b[end_b - 1]:
        end_a, end_b = end_a - 1, end_b - 1
    return a[start:end_a], b[start:end_b]


@inlined
def within_one_edit(a: np.ndarray, b: np.ndarray, swaps: bool) -> bool:
    x, y = _differing(a, b)
    swapped = swaps and len(x) == len(y) == 2 and x[0] == y[1] and x[1] == y[0]
    return max(len(x), len(y)) <= 1 or swapped


@hot
def edit_distance(a: np.ndarray, b: np.ndarray, limit: int, swaps: bool, work: np.ndarray) -> int:
    """Levenshtein distance, or with `swaps` unrestricted Damerau; limit + 1 if it is larger."""
    if abs(len(a) - len(b)) > limit:
        return limit + 1
    x, y = _differing(a, b)
    if within_one_edit(x, y, swaps):
        return 1 if len(x) + len(y) else 0
    return limit + 1 if limit < 2 else _edit_rows(x, y, limit, swaps, work)


@pasted
def _edit_rows(a: np.ndarray, b: np.ndarray, limit: int, swaps: bool, work: np.ndarray) -> int:
    """The edit matrix two rows at a time (Zhao and Sahni's linear-space form)."""
    width, huge = len(b) + 1, len(a) + len(b)
    row, above = work[:width], work[width : 2 * width]
    # For each column: the last row whose character it matched, and the cost before that swap.
    matched_row, before_swap = work[2 * width : 3 * width], work[3 * width : 4 * width]
    for j in range(width):
        row[j], above[j], matched_row[j], before_swap[j] = j, huge, -1, huge
    for i in range(1, len(a) + 1):
        row, above = above, row
        two_above, before_row_swap, matched_column = row[0], huge, -1
        row[0] = least = i
        for j in range(1, width):
            same = a[i - 1] == b[j - 1]
            cost = min(above[j - 1] + (not same), row[j - 1] + 1, above[j] + 1)
            if same:
                matched_column, matched_row[j], before_row_swap = j, i, two_above
                before_swap[j] = above[j - 2] if j > 1 else huge
            elif swaps and j - matched_column == 1:
                cost = min(cost, before_swap[j] + i - matched_row[j])
            elif swaps and i - matched_row[j] == 1:
                cost = min(cost, before_row_swap + j - matched_column)
            two_above, row[j] = row[j], cost
            least = min(least, cost)
        if least > limit:
            return limit + 1
    return min(row[width - 1], limit + 1)
