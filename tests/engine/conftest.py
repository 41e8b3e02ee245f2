import subprocess
import sys

import pytest


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two worker processes that cannot see the project's folder."""
    from distributed import Client, LocalCluster

    with pytest.MonkeyPatch.context() as elsewhere:
        elsewhere.chdir(tmp_path_factory.mktemp("elsewhere"))
        with (
            LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler,
            Client(scheduler) as client,
        ):
            command = [
                sys.executable,
                "-m",
                "distributed.cli.dask_worker",
                scheduler.scheduler_address,
            ]
            options = ["--no-nanny", "--no-dashboard", "--nthreads", "2", "--host", "127.0.0.1"]
            workers = [
                subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL) for _ in range(2)
            ]
            try:
                client.wait_for_workers(2, timeout=120)
                yield client
            finally:
                for worker in workers:
                    worker.kill()
                    worker.wait()
