"""Parquet files, with the schema taken from a footer, which saves a Spark job."""

from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame, SparkSession, types
from pyspark.sql import functions as F

from linkage.errors import InputError
from linkage.read.columns import quoted
from linkage.read.files import Files
from linkage.read.scans import of_files
from linkage.spark.setting import setting
from linkage.storage import Storage, storage_for
from linkage.storage.hadoop import has_hadoop

COMPARED_FOOTERS = 200
COMPARED_REMOTE_FOOTERS = 10  # each takes a few round trips
NANOSECONDS_A_DAY = 86_400 * 10**9
SPARK_TYPES: dict[pa.DataType, types.DataType] = {
    pa.string(): types.StringType(),
    pa.large_string(): types.StringType(),
    pa.bool_(): types.BooleanType(),
    pa.int8(): types.ByteType(),
    pa.int16(): types.ShortType(),
    pa.int32(): types.IntegerType(),
    pa.int64(): types.LongType(),
    pa.float32(): types.FloatType(),
    pa.float64(): types.DoubleType(),
    pa.date32(): types.DateType(),
}


def read_parquet(spark: SparkSession, files: Files) -> DataFrame:
    footers = _footers(spark, files)
    schemas = [metadata.schema.to_arrow_schema() for metadata in footers]
    for name, schema in zip(files.names, schemas, strict=False):
        if set(schema.names) != set(schemas[0].names):
            raise InputError(
                f"{name} has other columns than {files.names[0]}. "
                "The files of one source need the same columns."
            )
    # Spark 3.5 would otherwise refuse placeholder dates such as 0001-01-01.
    reader = spark.read.options(datetimeRebaseMode="CORRECTED", int96RebaseMode="CORRECTED")
    if schemas and all(kind in SPARK_TYPES for kind in schemas[0].types):
        fields = [types.StructField(field.name, SPARK_TYPES[field.type]) for field in schemas[0]]
        frame = reader.schema(types.StructType(fields)).parquet(files.pattern)
        return of_files(frame, files, footers)

    # pandas writes timestamps in nanoseconds, which Spark reads only as plain numbers.
    nanoseconds = _nanosecond_columns(footers[0]) if footers else []
    if nanoseconds:  # only inferring the schema needs the setting
        with setting(spark, "spark.sql.legacy.parquet.nanosAsLong", "true"):
            reader = reader.schema(reader.parquet(files.pattern).schema)
    frame = reader.parquet(files.pattern)
    numbers = [name for name, kind in frame.dtypes if name in nanoseconds and kind == "bigint"]
    return frame.withColumns({name: _date_of(quoted(name)) for name in numbers})


def footer(name: str, storage: Storage | None = None) -> pq.FileMetaData:
    try:
        return pq.read_metadata(_end_of(storage, name) if storage else name)
    except pa.ArrowInvalid:
        raise InputError(f"{name} is not a Parquet file, or is cut short.") from None


def _footers(spark: SparkSession, files: Files) -> list[pq.FileMetaData]:
    if files.local:
        return [footer(name) for name in files.names[:COMPARED_FOOTERS]]
    if not has_hadoop(spark):  # a Connect server may see files that its client cannot
        return []
    storage = storage_for(spark, files.names[0])
    return [footer(unquote(name), storage) for name in files.names[:COMPARED_REMOTE_FOOTERS]]


def _end_of(storage: Storage, name: str) -> pa.BufferReader:
    """A file ends with its footer, the footer's length in four bytes, and "PAR1"."""
    last = max(0, storage.size(name) - 8)
    ending = storage.read(name, last)
    length = int.from_bytes(ending[:4], "little") if ending.endswith(b"PAR1") else 0
    return pa.BufferReader(storage.read(name, max(0, last - length)))


def _nanosecond_columns(metadata: pq.FileMetaData) -> list[str]:
    return [
        column.path
        for column in metadata.schema
        if column.logical_type.type == "TIMESTAMP" and "nanoseconds" in str(column.logical_type)
    ]


def _date_of(nanoseconds: Column) -> Column:
    midnight = nanoseconds - F.pmod(nanoseconds, F.lit(NANOSECONDS_A_DAY))
    return F.date_from_unix_date(F.round(midnight / NANOSECONDS_A_DAY).cast("int"))
