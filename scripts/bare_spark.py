#!/usr/bin/env python3
"""The least that a PySpark job costs: bare_spark.py OUTPUT INPUT... copies Parquet through Python.

It has Spark's default settings. Time it beside `linkage run` on a small input.
"""

import sys

from pyspark.sql import SparkSession

output, *inputs = sys.argv[1:]
records = SparkSession.builder.master("local[*]").getOrCreate().read.parquet(*inputs)
records.mapInArrow(lambda batches: batches, records.schema).write.parquet(output)
