"""Sending steps to a Dask cluster, whose workers share no disk with this machine.

Each worker gets one copy of what the steps read, runs them as a local worker would, and sends back what they wrote.
"""

import io
import tempfile
import threading
import uuid
import zipfile
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gnnrai import atomic
from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError
from gnnrai.jobs.pool import perform
from gnnrai.jobs.steps import Step
from gnnrai.models.normalisation import background
from gnnrai.names import ALL
from gnnrai.store import items

try:
    import distributed
except ImportError:
    raise UserError("A cluster needs an extra. Install it with: pip install 'gnnrai[cluster]'") from None

_CONNECT_SECONDS = 10
_ONE_AT_A_TIME = threading.Lock()
"""The threads of one process share torch's random numbers."""
_WRITTEN = ("models", "work", "permutations")


class _Files(distributed.WorkerPlugin):
    """The scheduler gives it to each worker once, also to those that join later."""

    def __init__(self, archive: bytes, folder: str) -> None:
        self.archive = archive
        self.folder = folder

    def setup(self, worker: Any) -> None:
        with zipfile.ZipFile(io.BytesIO(self.archive)) as archive:
            archive.extractall(Path(worker.local_directory) / self.folder)

    def teardown(self, worker: Any) -> None:
        with suppress(OSError):
            atomic.remove_folder(Path(worker.local_directory) / self.folder)


def _perform_remotely(folder: str, sender: str, function: str, *arguments: Any) -> dict[str, bytes]:
    import threadpoolctl
    import torch

    if sender != version("gnnrai"):
        raise UserError(f"A cluster worker has gnnrai {version('gnnrai')}. Install version {sender} there.")
    path = Path(distributed.get_worker().local_directory) / folder
    with _ONE_AT_A_TIME, threadpoolctl.threadpool_limits(1):
        torch.set_num_threads(1)
        (path / "live").mkdir(exist_ok=True)
        perform("worker", function, path, *arguments)
        files = [file for name in _WRITTEN for file in (path / name).rglob("*") if file.is_file()]
        written = {file.relative_to(path).as_posix(): file.read_bytes() for file in files}
        for file in files:
            file.unlink()
        return written


class Cluster:
    def __init__(self, client: distributed.Client, run: Run) -> None:
        self.client = client
        self.run = run
        self.folder = f"gnnrai-{uuid.uuid4().hex}"
        self.sent: set[Path] = set()
        self.parcels: list[str] = []
        self.executor = client.get_executor(pure=False)

    def submit(self, step: Step) -> Future[Any]:
        self._send_what_is_new()
        return self.executor.submit(_perform_remotely, self.folder, version("gnnrai"), step.function, *step.arguments)

    def store(self, step: Step, written: dict[str, bytes]) -> None:
        """The file that marks the step as done comes last."""
        for name in sorted(written, key=lambda name: self.run.path / name == step.result):
            if Path(name).parts[0] not in _WRITTEN or ".." in Path(name).parts:
                raise UserError(f"A cluster worker sent a file that is no result: {name}.")
            (self.run.path / name).parent.mkdir(parents=True, exist_ok=True)
            atomic.write(self.run.path / name, written[name])

    def _send_what_is_new(self) -> None:
        """First the plan and the measurements that it uses. Permutations also read some finished results."""
        run = self.run
        files = {
            run.path / "manifest.json",
            *(run.path / f"{name}.parquet" for name in ("samples", "folds", "features", "network")),
        }
        if run.has_interactions and run.results(ALL).exists():
            files |= {run.results(name) / "embeddings.safetensors" for name in run.separate_sets}
            files |= {run.results(name) / "attributions.safetensors" for name in run.separate_sets}
        if files <= self.sent:
            return
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive, tempfile.TemporaryDirectory() as scratch:
            for file in files - self.sent:
                archive.write(file, file.relative_to(run.path).as_posix())
            if not self.sent:
                items.write(_part_in_use(run), Path(scratch))
                for file in Path(scratch).iterdir():
                    archive.write(file, f"cohort/{file.name}")
        self.parcels.append(f"{self.folder}-{len(self.parcels)}")
        self.client.register_plugin(_Files(content.getvalue(), self.folder), self.parcels[-1])
        self.sent |= files


def _part_in_use(run: Run) -> Cohort:
    """The run's cohort, with only the samples and features that it trains on and normalises by."""
    cohort = run.cohort()
    layers = {}
    for layer, features in run.features(ALL).items():
        values = cohort.layers[layer]
        is_needed = values.columns.isin([*features, *background(values).columns])
        layers[layer] = values.loc[values.index.isin(run.samples.index), is_needed]
    return replace(cohort, layers=layers, samples=cohort.samples.loc[run.samples.index], ledger=None)


@contextmanager
def connected(address: str, run: Run) -> Iterator[Cluster]:
    """Afterwards, the workers delete their copies."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}. Check the address, then resume the run.") from error
    with client:
        cluster = Cluster(client, run)
        try:
            yield cluster
        except distributed.KilledWorker:
            raise UserError(
                "Cluster workers died on one step, most often for lack of memory. Give them more."
            ) from None
        except CancelledError:
            raise UserError(f"The Dask scheduler at {address} went away. Resume the run when it is back.") from None
        finally:
            if client.status == "running":
                for name in cluster.parcels:
                    with suppress(OSError, ValueError):
                        client.unregister_worker_plugin(name)
