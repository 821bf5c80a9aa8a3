#!/usr/bin/env python3
"""The time and memory that the wrapper adds to a compile, beside `nvcc --version`.

    cmake --build build --target bench && bench/wrapper.py

On a machine with a GPU it also compares -arch=auto with -arch=native.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from measure import BUILD, SAFE_NVCC, TOOLKITS, CommandLine, compare, peak_memory_mb, show

NO_OP = BUILD / "bench/no_op_nvcc"
ROUNDS = 300

FUNCTION = """// Scales one tile. The comment and the string below are here to be skipped.
__global__ void scale{0}(float* values, int count) {{
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) {{
    values[index] *= {0}.0f;
  }}
}}
const char* launch{0}(float* values, int count) {{
  scale{0}<<<(count + 255) / 256, 256>>>(values, count); return "scale{0}";
}}
"""


def real_nvcc() -> Path:
    installed = TOOLKITS / "13.2/bin/nvcc"
    return (installed if installed.exists() else Path(shutil.which("nvcc") or "nvcc")).resolve()


def stand_in_toolkit() -> Path:
    """The no-op program among a real toolkit's headers, so that the host compiler is checked too."""
    real = real_nvcc().parent.parent
    Path("toolkit/bin").mkdir(parents=True)
    for part in ("include", "targets"):
        Path("toolkit", part).symlink_to(real / part)
    return Path(shutil.copy(NO_OP, "toolkit/bin/nvcc")).resolve()


def added_cost(no_op: Path) -> None:
    wrapper: CommandLine = [SAFE_NVCC, f"--safe-toolkit={no_op}"]
    cases: dict[str, CommandLine] = {
        "nothing to repair": [*wrapper, "-arch=sm_90", "-c", "small.cu"],
        "-arch=auto for two GPUs by name": [
            *wrapper,
            "--safe-target=T4,H100",
            "-arch=auto",
            "-c",
            "small.cu",
        ],
        "a removed arch, and an addition": [
            *wrapper,
            "--safe-target=sm_90",
            "--safe-driver=580",
            "-arch=sm_35",
            "-c",
            "small.cu",
        ],
        "a 2,000-line source": [*wrapper, "--safe-target=sm_90", "-arch=sm_90", "-c", "large.cu"],
    }
    peers: dict[str, CommandLine] = {"bare": [no_op, "-c", "small.cu"], "version": [real_nvcc(), "--version"]}
    if (older := TOOLKITS / "12.4/bin/nvcc").exists():
        peers["older"] = [older, "--version"]
    costs = compare(peers | cases, ROUNDS)
    show("nvcc --version", costs["version"].wall_ms, "ms")
    if "older" in costs:
        show("CUDA 12.4's, which starts sooner than 13.2's", costs["older"].wall_ms, "ms")
    for name in cases:
        added = costs[name].wall_ms - costs["bare"].wall_ms
        show(
            f"added: {name}",
            added,
            "ms",
            f"{added / costs['version'].wall_ms:.2f} of nvcc --version (goal: 1)",
        )
    show("peak memory", max(peak_memory_mb(command) for command in cases.values()), "MB", "(goal: 10)")


def growth(no_op: Path) -> None:
    commands: dict[str, CommandLine] = {}
    for count in (10_000, 100_000):
        Path(f"{count}.rsp").write_text(" ".join(f"-DA{number}" for number in range(count)))
        commands[f"{count:,} arguments, repaired"] = [
            SAFE_NVCC,
            f"--safe-toolkit={no_op}",
            "-optf",
            f"{count}.rsp",
            "-arch=sm_35",
            "-c",
            "small.cu",
        ]
    for name, cost in compare(commands, 10).items():
        show(name, cost.wall_ms, "ms")


def auto_beside_native() -> None:
    if (
        "sm_"
        not in subprocess.run(
            [SAFE_NVCC, "check", "--json", "--", "small.cu"], capture_output=True, text=True
        ).stdout
    ):
        print("skipped: -arch=auto beside -arch=native needs a GPU")
        return
    nvcc = real_nvcc()
    step = ["--dryrun", "-c", "small.cu"]
    costs = compare(
        {
            "named": [nvcc, "-arch=sm_90", *step],
            "native": [nvcc, "-arch=native", *step],
            "auto": [SAFE_NVCC, f"--safe-toolkit={nvcc}", "-arch=auto", *step],
        },
        30,
    )
    native, auto = (costs[name].wall_ms - costs["named"].wall_ms for name in ("native", "auto"))
    show("added by -arch=native", native, "ms")
    show("added by -arch=auto, warm", auto, "ms", f"{auto / native:.3f} of that (goal: 0.1)")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = folder
        Path("small.cu").write_text(FUNCTION.format(0))
        Path("large.cu").write_text("".join(FUNCTION.format(number) for number in range(200)))
        no_op = stand_in_toolkit()
        added_cost(no_op)
        growth(no_op)
        auto_beside_native()


if __name__ == "__main__":
    main()
