"""Start or stop a standalone Spark cluster on loopback, from the installed pyspark.

    MASTER=$(python scripts/cluster.py start)
    spark-submit --master $MASTER jobs/analyze.py GRAPH --out DIR
    python scripts/cluster.py stop

A master and two workers run as separate processes. Each worker has its own local folders.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

HOST = "127.0.0.1"
WORKERS = 2
START_SECONDS = 120
SETTINGS = Path(__file__).parents[1] / "conf" / "standalone.conf"


def environment() -> dict[str, str]:
    """Return what spark-submit and the daemons need to use this Python and stay on loopback."""
    tools = Path(sys.executable).parent
    return os.environ | {
        "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": HOST,
    }


def submission(master: str, *arguments: object) -> list[str]:
    """Return the spark-submit command for this cluster. Run it in `environment()`."""
    command = ["spark-submit", "--master", master, "--properties-file", SETTINGS, *arguments]
    return list(map(str, command))


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def start(folder: Path, cores: int = 1, memory: str = "2g") -> str:
    """Return the master's URL once both workers have registered."""
    import pyspark

    folder.mkdir(parents=True)
    launcher, port = Path(pyspark.__file__).parent / "bin" / "spark-class", free_port()
    url, started = f"spark://{HOST}:{port}", []

    def launch(name: str, main_class: str, *arguments: object) -> None:
        command = [launcher, f"org.apache.spark.deploy.{main_class}", "--host", HOST]
        settings = {
            "SPARK_DAEMON_MEMORY": "512m",
            "SPARK_LOCAL_DIRS": str(folder / name / "local"),
            "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        }
        with open(folder / f"{name}.log", "w") as log:
            process = psutil.Popen(
                [*command, "--webui-port", "0", *map(str, arguments)],
                env=environment() | settings,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        started.append([process.pid, process.create_time()])
        (folder / "processes.json").write_text(json.dumps(started))

    try:
        launch("master", "master.Master", "--port", port)
        wait_for(folder / "master.log", "New state: ALIVE")
        for name in (f"worker-{number}" for number in range(WORKERS)):
            sizes = ("--cores", cores, "--memory", memory)
            launch(name, "worker.Worker", *sizes, "--work-dir", folder / name / "work", url)
        for number in range(WORKERS):
            wait_for(folder / f"worker-{number}.log", "Successfully registered")
    except BaseException:
        stop(folder)
        raise
    return url


def wait_for(log: Path, text: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while text not in log.read_text():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{log.stem} did not start:\n{log.read_text()[-2000:]}")
        time.sleep(0.1)


def processes(folder: Path) -> list[psutil.Process]:
    """Return the daemons and all their descendants: executors and their Python workers."""
    found = []
    for pid, created in json.loads((folder / "processes.json").read_text()):
        with suppress(psutil.NoSuchProcess):
            daemon = psutil.Process(pid)
            # The number may have gone to another process since.
            if abs(daemon.create_time() - created) < 2:
                found += [daemon, *daemon.children(recursive=True)]
    return found


def stop(folder: Path) -> None:
    running = processes(folder)
    for process in running:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(running, timeout=3)
    shutil.rmtree(folder)


@contextmanager
def running(folder: Path, **sizes) -> Iterator[str]:
    url = start(folder, **sizes)
    try:
        yield url
    finally:
        stop(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("action", choices=["start", "stop"])
    parser.add_argument("--folder", type=Path, default="out/cluster", help="for logs and scratch")
    parser.add_argument("--cores", type=int, default=1, help="for each worker")
    parser.add_argument("--memory", default="2g", help="for each worker")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    if arguments.action == "stop":
        if not (folder / "processes.json").exists():
            parser.error(f"no cluster was started in {folder}")
        stop(folder)
    elif folder.exists():
        parser.error(f"{folder} exists: stop that cluster, or choose another --folder")
    else:
        print(start(folder, arguments.cores, arguments.memory))


if __name__ == "__main__":
    main()
