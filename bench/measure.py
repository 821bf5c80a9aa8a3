"""What the benchmarks share: commands timed in turns, so that a busy machine slows them alike."""

import os
import statistics
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TEST_BUILD_DIR", ROOT / "build")).resolve()
SAFE_NVCC = BUILD / "safe-nvcc"
TOOLKITS = Path(os.environ.get("CUDA_TOOLKITS", Path.home() / ".local/share/safe-nvcc/toolkits"))

CommandLine = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    """Of a command and its children."""

    wall_ms: float
    cpu_ms: float


def run_once(command: CommandLine, env: Mapping[str, str] | None = None) -> Cost:
    """Raises if the command fails. What it prints is dropped."""
    words = [str(word) for word in command]
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    environment = {**os.environ, **(env or {})}
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(words[0], words, environment, file_actions=quiet), 0)
    wall = time.perf_counter() - start
    if status != 0:
        raise RuntimeError(f"failed with status {os.waitstatus_to_exitcode(status)}: {words[:20]}")
    return Cost(wall * 1e3, (usage.ru_utime + usage.ru_stime) * 1e3)


def compare(
    commands: Mapping[str, CommandLine], rounds: int, env: Mapping[str, str] | None = None
) -> dict[str, Cost]:
    """The median cost of each command, after one warm-up round."""
    samples: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            samples[name].append(run_once(command, env))
    return {
        name: Cost(
            statistics.median(cost.wall_ms for cost in costs[1:]),
            statistics.median(cost.cpu_ms for cost in costs[1:]),
        )
        for name, costs in samples.items()
    }


def peak_memory_mb(command: CommandLine) -> float:
    """Through GNU time: a child of this interpreter would inherit its peak."""
    report = Path(os.environ.get("TMPDIR", "/tmp")) / f"safe-nvcc-bench-{os.getpid()}"
    run_once(["time", "-f", "%M", "-o", report, *command])
    kilobytes = int(report.read_text())
    report.unlink()
    return kilobytes / 1024


def show(what: str, value: float, unit: str, goal: str = "") -> None:
    print(f"{what:<58} {value:>10.2f} {unit:<5} {goal}".rstrip())
