"""Starting Spark."""

import logging
import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.find_spark_home import _find_spark_home
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from linkage.failures import DEBUG, SetupError
from linkage.spark import local
from linkage.spark.archive import ClassArchive
from linkage.spark.java import find_java
from linkage.spark.scratch import private_scratch
from udfs.cache_root import cache_root

# Any of these means that someone else has chosen the master and the settings.
PREPARED = ("PYSPARK_GATEWAY_PORT", "PYSPARK_SUBMIT_ARGS", "SPARK_REMOTE")
QUIET_LOG = Path(__file__).with_name("quiet.properties")
Result = TypeVar("Result")

_starting: "Future[tuple[SparkConf, Any]] | None" = None  # Java, until a session takes it


def begin_session() -> None:
    """Let Java start, if `start_session` will need it, while the caller does other work."""
    global _starting
    if not os.environ.get(DEBUG):
        _quieten_python()
    prepared = (
        is_remote() or SparkContext._active_spark_context or any(map(os.environ.get, PREPARED))
    )
    if not (prepared or _starting):
        _starting = _in_background(_start_java)


def start_session(with_workers: bool = False) -> SparkSession:
    """The session that is running or that spark-submit prepared, or else a local one.

    `with_workers` starts the Python workers of a new local one before any task needs them.
    """
    global _starting
    begin_session()
    if is_remote() and "SPARK_REMOTE" not in os.environ:  # the caller has connected
        return SparkSession.active()
    java, _starting = _starting, None
    if java and not SparkContext._active_spark_context:
        conf, gateway = java.result()
        context = SparkContext(conf=conf, gateway=gateway)  # it sets a signal handler
        if with_workers:
            _in_background(lambda: context.parallelize([], 1).count())
    return SparkSession.builder.getOrCreate()


def _in_background(work: Callable[[], Result]) -> Future[Result]:
    """Unlike an executor's threads, this one does not hold up an exit."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def _start_java() -> tuple[SparkConf, Any]:
    java_home, debug = find_java(), os.environ.get(DEBUG)
    os.environ.update(JAVA_HOME=str(java_home), PYSPARK_PYTHON=sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")  # spares a look-up of the host's name
    os.environ.setdefault("SPARK_HOME", _find_spark_home())
    os.environ.setdefault("SPARK_LAUNCHER_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")

    archive = _class_archive(java_home)
    options = [] if debug else [f"-Dlog4j2.configurationFile={QUIET_LOG.as_uri()}"]
    options += archive.java_options() if archive else []
    conf = SparkConf(loadDefaults=False).setAll(list(local.settings(options).items()))
    gateway: Any = SparkContext._gateway or _launch(conf, java_home)
    if archive:
        archive.build_on_exit(gateway.jvm.System.getProperty("java.class.path"))
    return conf, gateway


def _launch(conf: SparkConf, java_home: Path) -> Any:
    # The workers' output passes through the JVM's, and may quote records too.
    output = None if os.environ.get(DEBUG) else subprocess.DEVNULL
    try:
        with private_scratch():
            return launch_gateway(conf, {"stdout": output, "stderr": output})
    except PySparkRuntimeError as error:
        raise SetupError(
            f"Spark did not start with the Java in {java_home}. Set {DEBUG}=1 to see why."
        ) from error


def _class_archive(java_home: Path) -> ClassArchive | None:
    root = cache_root()
    return ClassArchive(root, java_home, Path(os.environ["SPARK_HOME"])) if root else None


def _quieten_python() -> None:
    for category in (FutureWarning, DeprecationWarning):
        warnings.filterwarnings("ignore", category=category, module="pyspark")
    # These print the text of an exception, with any values in it, even when it is handled.
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(name).disabled = True
    logging.root.addFilter(_is_not_from_py4j)


def _is_not_from_py4j(record: logging.LogRecord) -> bool:
    """On Ctrl-C, Py4J logs a traceback straight to the root logger."""
    return record.module != "java_gateway"
