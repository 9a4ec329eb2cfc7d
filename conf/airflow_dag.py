"""An Airflow 3 DAG with a run for each month, so that a backfill fills the history."""

import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

COMMAND = "topospectra run /srv/topospectra/pipeline.toml"
# On a cluster: "spark-submit --master yarn jobs/run.py s3://bucket/pipeline.toml"

with DAG(
    "topospectra",
    schedule="@monthly",
    start_date=datetime.datetime(2025, 1, 1, tzinfo=datetime.UTC),
    catchup=True,
    max_active_runs=1,
):
    # CAIDA publishes some days into the month. Until then the exit code is 4, and this retries.
    BashOperator(
        task_id="run",
        bash_command=COMMAND + " --date {{ ds }}",
        retries=20,
        retry_delay=datetime.timedelta(days=1),
    )
