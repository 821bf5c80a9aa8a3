"""Programs for the GPU tests. Each is built when it is needed, or comes from `scripts/test-gpu prepare`.

A test module lists its programs in `BUILDS`, and gets each with `build.path(work)`.
"""

import hashlib
import importlib
import os
import shlex
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import SAFE_NVCC, Workspace, host_flags, real_nvcc

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Build:
    """Commands that make `program`. In them, `nvcc` is the toolkit's, `safe-nvcc` wraps that and makes no
    repairs unless told to, and `{programs}` is the folder of sources."""

    toolkit: str
    steps: tuple

    @property
    def name(self):
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]

    def make(self, work, destination):
        nvcc = real_nvcc(self.toolkit)
        wrapper = [SAFE_NVCC, f"--safe-toolkit={nvcc}", *host_flags(self.toolkit)]
        programs = {"nvcc": [nvcc, *host_flags(self.toolkit)], "safe-nvcc": wrapper}
        for step in self.steps:
            first, *words = (word.replace("{programs}", str(HERE / "programs")) for word in shlex.split(step))
            work.must(*programs[first], *words, env={"SAFE_NVCC_MODE": "warn", "SAFE_NVCC_TARGET": "none"})
        work.must("strip", "program", "-o", destination)
        return destination

    def path(self, work):
        if folder := os.environ.get("TEST_PREBUILT_DIR"):
            return Path(folder) / self.name
        return self.make(work, work.path / self.name)


def prepare():
    """Not a test, though `scripts/test-gpu prepare` has pytest call it."""
    folder = Path(os.environ["TEST_PREPARE_DIR"])
    modules = [importlib.import_module(path.stem) for path in sorted(HERE.glob("test_*.py"))]
    builds = {build for module in modules for build in getattr(module, "BUILDS", [])}

    def make(build):
        with tempfile.TemporaryDirectory() as scratch:
            build.make(Workspace(Path(scratch)), folder / build.name)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(make, builds))
