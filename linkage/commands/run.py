"""`linkage run`: a job file in; pairs, clusters, model, summary and report out."""

from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from linkage.progress import Progress
from linkage.report.closing import closing_lines
from linkage.spark.session import begin_session, start_session
from linkage.stages import ALL_STAGES


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("job", metavar="JOB.toml", help="the job file")
    add("--output", metavar="DIR", required=True, help="the folder for the results")
    add("--stage", choices=ALL_STAGES, default="report", help="stop after this stage")
    add("--model", metavar="FILE", help="score with this model.json, and train nothing")
    add("--previous", metavar="RUN", help="carry over the cluster ids of this earlier output")
    add("--incremental", action="store_true", help="keep state, and link only what has changed")
    add("--retrain", action="store_true", help="with --incremental: fit a new model this time")
    add("--keep-checkpoints", action="store_true", help="leave them in the output on success")


def run(arguments: Namespace) -> None:
    progress = Progress.shown()
    begin_session()
    # These take seconds to import, so Java starts meanwhile.
    from linkage.job.files import load_job
    from linkage.publish import read_text

    # A mistake in a local file is reported without waiting for Spark.
    job = load_job(None, arguments.job)
    model = arguments.model
    saved = model and read_text(None, model)
    with ThreadPoolExecutor() as threads, progress.stage("start"):
        imported = threads.submit(import_module, "linkage.runner")
        spark = start_session(with_workers=True)
        runner = imported.result()
    summary = runner.run_job(
        spark,
        job,
        arguments.output,
        stage=arguments.stage,
        model=runner.Trained.from_json(saved, model) if model else None,
        previous=arguments.previous,
        incremental=arguments.incremental,
        retrain=arguments.retrain,
        keep_checkpoints=arguments.keep_checkpoints,
        progress=progress,
    )
    if summary is None:
        print(f"Finished the {arguments.stage} stage in {arguments.output}.")
    else:
        print(closing_lines(summary, arguments.output))
