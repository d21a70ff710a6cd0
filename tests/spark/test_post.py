from pathlib import Path

import pyarrow as pa

from linkage.spark.post import Post
from udfs.parcels import Parcel


def test_a_stored_post_is_not_taken_for_an_earlier_one_with_the_same_plan(spark, tmp_path):
    """As when `link` is called again on a changed file, with the first result still in use."""

    def read(file):
        yield Parcel("text", pa.table({"text": [Path(file).read_text()]}))

    posts, hands = [], [str(tmp_path / "input")]
    for text in ("old", "new"):
        Path(hands[0]).write_text(text)
        posts.append(Post.fetched(spark, hands, read).stored())
        assert posts[-1].collect()["text"].to_pylist() == [{"text": text}]
    for post in posts:
        post.release()
