"""An Airflow 3 DAG: a daily run, one spark-submit a stage. Copy it, with link.py, to your DAGs.

The connection `spark_default` names the master. These Airflow variables say the rest:

    linkage_job         the job file
    linkage_output      the folder for the results
    linkage_properties  a file of Spark settings (optional)
"""

from datetime import UTC, datetime
from pathlib import Path

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG, chain

STAGES = ["prepare", "train", "score", "cluster", "gate", "report"]
JOB = "{{ var.value.linkage_job }}"
OUTPUT = "{{ var.value.linkage_output }}"
OPTIONS: list[str] = []  # more for `linkage run`, such as "--incremental"


def submit(stage: str) -> SparkSubmitOperator:
    """A task resumes from the checkpoints of those before it, and is safe to repeat."""
    return SparkSubmitOperator(
        task_id=stage,
        name=f"linkage {stage}",
        application=str(Path(__file__).with_name("link.py")),
        application_args=[JOB, "--output", OUTPUT, "--stage", stage, *OPTIONS],
        properties_file="{{ var.value.get('linkage_properties', '') }}",
        durable=False,  # a retry resumes from checkpoints, and YARN's cluster mode refuses True
        # The gate would give the same verdict again. Airflow's usual five minutes between tries
        # outlast a killed run's hold on the output.
        retries=0 if stage == "gate" else 2,
    )


with DAG(
    "linkage",
    description="Link the day's records, and publish the result if it passes the quality gate",
    schedule="@daily",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,  # runs share the output
) as dag:
    chain(*map(submit, STAGES))
