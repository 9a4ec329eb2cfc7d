import json
import os
import shutil
import subprocess
import time

import pytest

from scripts import cluster
from topospectra.files import Location

KEY, SECRET = "tester", "only-for-this-test"


@pytest.fixture(scope="package")
def s3(tmp_path_factory):
    """Start SeaweedFS with a bucket, point this process at it, and give its URL."""
    weed = os.environ.get("TOPOSPECTRA_WEED") or shutil.which("weed")
    if not weed:
        pytest.skip("needs SeaweedFS's weed, on PATH or in TOPOSPECTRA_WEED")
    folder = tmp_path_factory.mktemp("s3")
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": KEY, "credentials": credentials, "actions": ["Admin", "Read", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": cluster.free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    settings = ports | {
        **dict.fromkeys(("ip", "ip.bind", "s3.ip.bind"), cluster.HOST),
        "dir": folder,
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 100,
    }
    command = [weed, "server", *(f"-{name}={value}" for name, value in settings.items())]
    endpoint = f"http://{cluster.HOST}:{ports['s3.port']}"
    with pytest.MonkeyPatch.context() as patch, open(folder / "log", "w") as log:
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 90
            while "Start Seaweed S3 API" not in (folder / "log").read_text():
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.1)
            Location.of("s3://bucket").system.mkdir("bucket")
            yield endpoint
        finally:
            server.kill()
            server.wait()
