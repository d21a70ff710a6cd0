"""Kim's masking, and the corrections that analysts apply to masked data."""

import hashlib
import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from linkage.disclosure.moments import Moments, Subdomain, moments
from linkage.errors import InputError
from linkage.numeric import as_number, number_columns
from linkage.read import find_column
from linkage.read.columns import quoted
from linkage.spark.post import Post, buckets_for, slots
from udfs.disclosure.noise import Noise, square_root
from udfs.regress.joins import send

NOISE = 1 / 6
BUCKET_CELLS = 4_000_000


@dataclass(frozen=True)
class Masking:
    """All that is published about the noise: its covariance is `noise` times the data's."""

    columns: Sequence[str]
    noise: float = NOISE
    rescale: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.noise < math.inf:
            raise InputError(f"The noise must be a number above 0, not {self.noise}.")

    @property
    def shrink(self) -> float:
        """What the distance from the mean is multiplied by, after the noise is added."""
        return 1 / math.sqrt(1 + self.noise) if self.rescale else 1.0

    def correct(self, part: Moments, whole: Moments) -> Moments:
        """Estimate a subdomain's true moments from its masked ones and the whole file's."""
        mean = whole.mean + (part.mean - whole.mean) / self.shrink
        covariance = part.covariance - self.noise / (1 + self.noise) * whole.covariance
        return Moments(part.count, mean, covariance / self.shrink**2)


def mask(
    frame: DataFrame, masking: Masking, *, secret: str | None = None, where: str = "data"
) -> DataFrame:
    """Add noise to the masked columns and shuffle the rows. The other columns are kept as they are.

    Each call draws fresh noise, unless it is given a `secret`, which then repeats the release.
    """
    columns = number_columns(frame, masking.columns, where)
    whole = moments(frame, columns, where=where)[()]
    for name, variance, mean in zip(columns, np.diag(whole.covariance), whole.mean, strict=True):
        if variance <= (1e-12 * mean) ** 2:
            raise InputError(f'{where}: column "{name}" is constant, so noise would not hide it.')
    key = _key(secrets.token_hex() if secret is None else secret, masking, whole)
    root = square_root(masking.noise * whole.covariance)
    positions = [frame.columns.index(name) for name in columns]
    noise = Noise(positions, root, whole.mean, masking.shrink, key)

    kept = [as_number(frame, name) if name in columns else quoted(name) for name in frame.columns]
    plain = frame.select(*kept).toDF(*(f"c{index}" for index in range(len(kept))))
    # The digest orders the output. Unsalted, a row's place would confirm a guess at its values.
    salt = hashlib.sha256(b"order" + key).hexdigest()
    labelled = plain.select(_digest(plain, salt).alias("digest"), "*")
    buckets = buckets_for(
        frame.count() * len(labelled.columns), BUCKET_CELLS, slots(frame.sparkSession)
    )
    parcels = Post.of(labelled, partial(send, "rows", buckets)).deliver(buckets)
    return parcels.frame.mapInArrow(noise.add, _nullable(plain)).toDF(*frame.columns)


def recover(
    masked: DataFrame, masking: Masking, by: Sequence[str] = (), where: str = "data"
) -> dict[Subdomain, Moments]:
    """Estimate the true moments of each subdomain. The key `()` stands for the whole file."""
    check_unmasked(masked, masking, by, where)
    seen = moments(masked, masking.columns, by, where)
    return {key: masking.correct(part, seen[()]) for key, part in seen.items()}


def check_unmasked(frame: DataFrame, masking: Masking, by: Sequence[str], where: str) -> None:
    """Groups that depend on the noise would defeat the corrections."""
    columns = number_columns(frame, masking.columns, where)
    for name in by:
        if find_column(frame, name, "unmasked", where) in columns:
            raise InputError(
                f'{where}: column "{name}" is masked; it cannot also be used as it is.'
            )


def _key(secret: str, masking: Masking, whole: Moments) -> bytes:
    """The same draws at two scales would give the data away, so the scale is part of the key."""
    variances = [f"{variance:.6e}" for variance in np.diag(whole.covariance)]
    settings = [secret, list(masking.columns), masking.noise, masking.rescale, whole.count]
    return hashlib.sha256(repr([settings, variances]).encode()).digest()


def _digest(frame: DataFrame, salt: str) -> Column:
    """Spark's hash skips nulls and refuses maps."""
    values = [F.to_json(name) if "map<" in kind else F.col(name) for name, kind in frame.dtypes]
    return F.xxhash64(F.lit(salt), *values, *(value.isNull() for value in values))


def _nullable(frame: DataFrame) -> T.StructType:
    return T.StructType([T.StructField(field.name, field.dataType) for field in frame.schema])
