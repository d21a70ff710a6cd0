"""`linkage run`: a job file in; pairs, clusters, model and summary out."""

import json
from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from linkage.job.files import is_uri, load_job, open_sources
from linkage.progress import Progress
from linkage.publish import publish, write_text
from linkage.report.closing import closing_lines
from linkage.spark.session import start_session

ENTRIES = ("pairs", "clusters", "model.json", "summary.json")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB.toml", help="the job file")
    parser.add_argument("--output", metavar="DIR", required=True, help="the folder for the results")


def run(arguments: Namespace) -> None:
    progress = Progress.shown()
    # A mistake in a local job file is reported before Spark starts.
    job = load_job(start_session() if is_uri(arguments.job) else None, arguments.job)
    with ThreadPoolExecutor() as threads:
        with progress.stage("start"):
            pipeline = threads.submit(import_module, "linkage.pipeline")
            spark = start_session()
            sources = open_sources(spark, job)
            link = pipeline.result().link
        with publish(spark, arguments.output, ENTRIES) as staging:
            result = link(job, sources, progress)
            with progress.stage("write"):
                tables = {"pairs": result.pairs, "clusters": result.clusters}
                writes = [
                    threads.submit(t.write.parquet, f"{staging}/{name}")
                    for name, t in tables.items()
                ]
                write_text(spark, f"{staging}/model.json", result.trained.to_json())
                for write in writes:
                    write.result()
            seconds = {stage: round(taken, 2) for stage, taken in progress.seconds.items()}
            summary = result.summary | {"seconds": seconds}
            write_text(
                spark,
                f"{staging}/summary.json",
                json.dumps(summary, indent=2, allow_nan=False) + "\n",
            )
    result.release()
    print(closing_lines(summary, arguments.output))
