#!/usr/bin/env python3
"""What `smoke` and the guard cost. Needs a GPU, and a toolkit that safe-nvcc can find."""

import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import ROOT, SAFE_NVCC, compare, show

SOURCES = ROOT / "bench/gpu"


def build(*arguments: str | Path) -> None:
    subprocess.run([SAFE_NVCC, "-O2", "-arch=auto", *arguments], check=True)


def measure_smoke(folder: Path) -> None:
    build(SOURCES / "context.cpp", "-cudart", "none", "-nodlink", "-lcuda", "-o", folder / "context")
    build(ROOT / "tests/gpu/programs/launch.cu", "-o", folder / "small")
    smoke = (SAFE_NVCC, "smoke", "--mode", "strict", folder / "small")
    first_time = ("env", "CUDA_CACHE_DISABLE=1", *smoke)
    costs = compare({"context": [folder / "context"], "smoke": smoke, "first": first_time}, rounds=9)
    bare = costs["context"].wall_ms
    show("a process that only creates a context", bare, "ms")
    show("smoke on a small program", costs["smoke"].wall_ms, "ms")
    show("  as a ratio", costs["smoke"].wall_ms / bare, "x", "goal: at most 1.5")
    show("  with the driver's PTX cache off", costs["first"].wall_ms / bare, "x")


def measure_guard(folder: Path) -> None:
    for name, flags in (("plain", []), ("guarded", ["--safe-guard"])):
        build(*flags, f"-DLOOP={name}", "-c", SOURCES / "loop.cu", "-o", folder / f"{name}.o")
    if b"safe_nvcc_guard_" not in (folder / "guarded.o").read_bytes():
        raise RuntimeError("the guard was left out")
    build(SOURCES / "launches.cpp", folder / "plain.o", folder / "guarded.o", "-o", folder / "launches")
    output = subprocess.run([folder / "launches"], check=True, capture_output=True, text=True).stdout
    rounds = [[float(word) for word in line.split()] for line in output.splitlines()[1:]]
    show("an empty launch", statistics.median(plain for plain, _ in rounds), "ns")
    added = statistics.median(guarded / plain - 1 for plain, guarded in rounds)
    show("  added by the guard", added * 100, "%", "goal: under 2")


def measure_guarding(folder: Path) -> None:
    plain = (SAFE_NVCC, "-c", ROOT / "tests/gpu/programs/launch.cu", "-o", folder / "launch.o")
    costs = compare({"plain": plain, "guarded": (*plain, "--safe-guard")}, rounds=5)
    show(
        "compiling a small file with the guard, as a ratio",
        costs["guarded"].cpu_ms / costs["plain"].cpu_ms,
        "x",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure_smoke(Path(scratch))
        measure_guard(Path(scratch))
        measure_guarding(Path(scratch))
