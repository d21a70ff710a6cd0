import random

import memory
from people import table

from linkage.block import routes
from linkage.compare import scores


def test_long_texts_are_spread_over_more_tasks_than_short_ones(monkeypatch):
    planned, rng = [], random.Random(1)

    def plan_routes(*arguments):
        planned.append(routes.plan_routes(*arguments))
        return planned[-1]

    monkeypatch.setattr(scores, "plan_routes", plan_routes)
    monkeypatch.setattr(routes, "CELLS_A_BUCKET", 500)
    job = {
        "sources": [{"name": "a", "id": "id"}],
        "fields": {"note": "text", "place": "category"},
        "blocking": {"passes": [["place"]]},
        "model": {"method": "independent"},
    }
    for words in (3, 100):
        notes = (" ".join(f"W{rng.randrange(999)}" for _ in range(words)) for _ in range(40))
        rows = [(str(n), note, f"P{n // 2}") for n, note in enumerate(notes)]
        assert (
            memory.run(job, {"a": table("id note place", *rows)}).summary["candidate_pairs"] == 20
        )
    short, long = (plan.buckets for plan in planned)
    assert short <= 2 and long >= 40 * 100 / 500
