"""Deciding and clustering the pairs of one bucket, which holds whole connected components."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from udfs.compare.rules import compile_rules
from udfs.compare.sweep import Sweeper
from udfs.compare.vocabulary import build_vocabulary
from udfs.compare.weights import Weights
from udfs.hashing import bucket_of
from udfs.parcels import Parcel, gather, pieces, scatter
from udfs.records import Records
from udfs.report.tallies import report_tally
from udfs.resolve.clustering import Clustering, cluster, pair_up
from udfs.resolve.decisions import CERTAIN, LINK, NON_LINK, POSSIBLE, Edges, Rule, probability
from udfs.resolve.evidence import Judge, make_judge
from udfs.resolve.graph import number_nodes
from udfs.resolve.hubs import DOUBTFUL, KEYED, NEEDED, STRONG
from udfs.resolve.labelled import MATCH, NON_MATCH, UNLABELLED, decide_with_labels


@dataclass(frozen=True)
class Resolver:
    """Emits "pairs", "members" of clusters addressed by record, and a "tally"."""

    sweeper: Sweeper
    weights: Weights
    rule: Rule
    plain_priors: np.ndarray  # (scopes,) the model's, which know nothing of unique sources
    match_keys: int
    on_evidence: bool
    with_non_links: bool
    member_buckets: int

    def __call__(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        table = gather(parcels).get("edges")
        if table is None:
            return
        keys, left, right = number_nodes(table["key_l"].to_numpy(), table["key_r"].to_numpy())
        # Pairs arrive in no order, and neither sums nor ties may depend on it.
        order = np.argsort(left * len(keys) + right)
        sources = np.empty(len(keys), np.int8)
        sources[left], sources[right] = table["source_l"].to_numpy(), table["source_r"].to_numpy()
        forced = self.forced(table)
        edges = Edges(
            left[order], right[order], sources, table["weight"].to_numpy()[order], forced[order]
        )

        if "label" in table.column_names:
            edges, decided = decide_with_labels(self.rule, edges, table["label"].to_numpy()[order])
        else:
            decided = self.rule.decide(edges)
        if self.rule.scopes.unique == (True, True):
            clustering = pair_up(edges, decided, self.rule)
        else:
            judge = self._judge(table, left, right, sources)
            clustering = cluster(edges, decided, self.rule, judge, self.on_evidence)
        # The pairs must not contradict the clusters.
        together = clustering.labels[edges.left] == clustering.labels[edges.right]
        decisions = np.where(
            together,
            np.maximum(decided.decisions, POSSIBLE),
            np.minimum(decided.decisions, POSSIBLE),
        )

        shown = (decisions != NON_LINK) | self.with_non_links
        yield from pieces(
            "pairs", shown_pairs(table, order[shown], decided.log_odds[shown], decisions[shown])
        )
        members = pa.table({"key": keys, "cluster": keys[clustering.labels]})
        moved = clustering.labels != np.arange(len(keys))
        yield from scatter(
            "members", members.filter(moved), bucket_of(keys[moved], self.member_buckets)
        )
        tally = self._tally(edges, decisions, together, clustering) | report_tally(
            table,
            order,
            edges,
            decided.log_odds,
            decisions,
            clustering.labels,
            self.rule,
        )
        yield Parcel("tally", pa.Table.from_pylist([tally]))

    def strength(self, edges: pa.Table) -> np.ndarray:
        """Bits above the link threshold. A deterministic key counts for more, and a label most."""
        bars = self.rule.link.as_weight(self.rule.prior_weights)[self.scopes(edges)]
        bits = np.clip(edges["weight"].to_numpy() - bars, -CERTAIN, CERTAIN)
        labelled = np.isin(_labels(edges), [MATCH, NON_MATCH])
        return bits + 2 * CERTAIN * (self.forced(edges) + 2 * labelled)

    def grade(self, edges: pa.Table) -> np.ndarray:
        """For thinning. Pairs that labels may decide are needed, and so are all rivals."""
        unique = np.array(self.rule.scopes.unique)
        contested = unique[edges["source_l"].to_numpy()] | unique[edges["source_r"].to_numpy()]
        grades = np.where(self.strength(edges) >= 0, STRONG, DOUBTFUL).astype(np.int8)
        for key in reversed(range(self.match_keys)):
            grades[edges["passes"].to_numpy() >> key & 1 == 1] = KEYED + key
        grades[contested | (_labels(edges) != UNLABELLED)] = NEEDED
        return grades

    def scopes(self, table: pa.Table) -> np.ndarray:
        return self.rule.scopes.between[table["source_l"].to_numpy(), table["source_r"].to_numpy()]

    def forced(self, table: pa.Table) -> np.ndarray:
        return table["passes"].to_numpy() & (1 << self.match_keys) - 1 != 0

    def _judge(
        self, table: pa.Table, left: np.ndarray, right: np.ndarray, sources: np.ndarray
    ) -> Judge:
        example = np.empty(len(sources), np.int64)
        example[np.append(left, right)] = np.arange(2 * len(table))
        both = pa.chunked_array([*table["values_l"].chunks, *table["values_r"].chunks])
        packed = pa.table(
            {"source": sources, "id": pa.nulls(len(sources)), "values": both.take(example)}
        )
        fields = self.sweeper.fields
        vocabulary = build_vocabulary(Records.unpack(packed, self.sweeper.width), fields)
        return make_judge(vocabulary, compile_rules(fields.comparisons), self.weights)

    def _tally(
        self, edges: Edges, decisions: np.ndarray, together: np.ndarray, clustering: Clustering
    ) -> dict[str, Any]:
        labels, scopes = clustering.labels, self.rule.scopes
        sizes = np.bincount(labels)
        sizes = sizes[sizes > 1]
        linked_pairs = (sizes * (sizes - 1) // 2).sum()
        if len(scopes.unique) > 1:
            cells = labels * len(scopes.unique) + edges.sources
            _, of_source = np.unique(cells, return_counts=True)
            linked_pairs -= (of_source * (of_source - 1) // 2).sum()
        return {
            "links": int((decisions == LINK).sum()),
            "possible_links": int((decisions == POSSIBLE).sum()),
            "linked_pairs": int(linked_pairs),
            "implied_pairs": int(
                linked_pairs - (together & scopes.counted[self.rule.scope_of(edges)]).sum()
            ),
            "barely_held": _barely_held(edges, together, labels),
            "merged_records": int((sizes - 1).sum()),
            "largest_cluster": int(sizes.max(initial=1)),
            "false_pairs": float(clustering.false_pairs),
            "missed_pairs": float(clustering.missed_pairs),
        }


def _labels(edges: pa.Table) -> np.ndarray:
    return edges["label"].to_numpy() if "label" in edges.column_names else np.array(UNLABELLED)


def _barely_held(edges: Edges, together: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The pairs in large clusters that hang on a record with one kept pair there, and with two."""
    held_by = np.bincount(np.append(edges.left[together], edges.right[together]), None, len(labels))
    others = np.bincount(labels)[labels] - 1
    return np.array([others[(held_by == pairs) & (others >= 4)].sum() for pairs in (1, 2)])


def shown_pairs(
    edges: pa.Table, rows: np.ndarray, log_odds: np.ndarray, decisions: np.ndarray
) -> pa.Table:
    shown = edges.select(
        [name for name in edges.column_names if not name.startswith(("key_", "values_"))]
    )
    shown = shown.take(rows).append_column("probability", pa.array(probability(log_odds)))
    return shown.append_column("decision", pa.array(decisions.astype(np.int8)))
