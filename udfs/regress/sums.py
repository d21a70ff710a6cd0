"""The two sweeps over candidates: one for the coefficients, and one for their variance.

A batch has the columns of `HEADER` and then the candidate's predictors. A response's candidates
are adjacent, its link first. Values are centred on their file's mean, so the chance that the true
partner is none of the candidates adds nothing to an expected value.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from udfs.numeric import Sums, side_by_side

HEADER = ["rank", "repeated", "cluster", "probability", "response", "rival_probability", "rival"]
METHODS = ("naive", "scheuren_winkler", "lahiri_larsen")
CLUSTERS = 2_048  # clusters are hashed into this many, which bounds the sums


@dataclass(frozen=True)
class Links:
    """Whole responses with their candidates."""

    starts: np.ndarray  # (links,) of each one's candidates
    q: np.ndarray  # (candidates,)
    x: np.ndarray  # (candidates, 1 + predictors), with the intercept
    cluster: np.ndarray  # (links,)
    repeated: float
    problems: dict[str, tuple[np.ndarray, np.ndarray]]  # each method's design and response

    @staticmethod
    def of(rows: np.ndarray) -> "Links":
        rank, repeated, cluster, q, z, rival_q, rival_z = rows[:, : len(HEADER)].T
        starts = np.flatnonzero(rank == 1)
        x = np.column_stack([np.ones(len(rows)), rows[:, len(HEADER) :]])
        z, rival_z, q1, q2 = z[starts], rival_z[starts], q[starts], rival_q[starts]
        # Where duplicates are allowed, several candidates can each be all but certain.
        q = q / np.maximum(np.add.reduceat(q, starts), 1)[np.cumsum(rank == 1) - 1]
        bias = (q1 * z + q2 * rival_z) / np.maximum(q1 + q2, 1) - z
        expected = np.add.reduceat(q[:, None] * x, starts)
        expected[:, 0] = 1
        problems = zip(METHODS, [(x[starts], z), (x[starts], z - bias), (expected, z)], strict=True)
        return Links(starts, q, x, cluster[starts].astype(int), repeated.sum(), dict(problems))

    def doubt(self, slopes: np.ndarray, spread: float) -> np.ndarray:
        """The variance of each link's fitted value over who its partner may be.

        `spread` is the variance of fitted values in the file, which applies to an unseen partner.
        """
        fitted = self.x[:, 1:] @ slopes
        seen, first, second = (np.add.reduceat(self.q * fitted**n, self.starts) for n in range(3))
        return second + (1 - seen) * spread - first**2


def products(batches: Iterable[pa.RecordBatch]) -> Iterator[Sums]:
    """Each method's cross products of [design, response], and two counts."""
    for links in _whole_links(batches):
        tables = {method: np.column_stack(problem) for method, problem in links.problems.items()}
        sums = {method: table.T @ table for method, table in tables.items()}
        yield {**sums, "counts": np.array([links.repeated, links.q[links.starts].sum()])}


def scores(
    coefficients: dict[str, np.ndarray],
    spread: float,
    clustered: bool,
    batches: Iterable[pa.RecordBatch],
) -> Iterator[Sums]:
    """The middle of each sandwich: scores summed by cluster, or else their cross products."""
    for links in _whole_links(batches):
        expected, z = links.problems["lahiri_larsen"]
        doubt = links.doubt(coefficients["lahiri_larsen"][1:], spread)
        beta = coefficients["lahiri_larsen"]
        at_stake = (1 - links.q[links.starts]) * (expected[:, 1:] @ beta[1:])
        others = np.column_stack([expected, at_stake, z - expected @ beta])
        sums = {"doubt": (expected.T * doubt) @ expected, "at_stake": at_stake @ others}
        for method, (design, response) in links.problems.items():
            score = design.T * (response - design @ coefficients[method])
            by_cluster = (np.bincount(links.cluster, row, CLUSTERS) for row in score)
            sums[method] = np.array(list(by_cluster)) if clustered else score @ score.T
        yield sums


def _whole_links(batches: Iterable[pa.RecordBatch]) -> Iterator[Links]:
    """Hold back each batch's last response, whose candidates may go on in the next."""
    held = None
    for batch in filter(len, batches):
        rows = side_by_side(batch.columns)
        rows = rows if held is None else np.vstack([held, rows])
        last = np.flatnonzero(rows[:, 0] == 1)[-1]
        held = rows[last:]
        if last:
            yield Links.of(rows[:last])
    if held is not None:
        yield Links.of(held)
