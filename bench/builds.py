#!/usr/bin/env python3
"""What the wrapper costs a 100-file CMake build, and what `narrow` saves on a long arch list.

    bench/builds.py [PASSES]

Two whole builds differ by more than 1% from noise alone. So the compile commands that CMake made for
the two compilers are run in turns, file by file, and their CPU time is added up.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import SAFE_NVCC, compare, run_once, show
from wrapper import FUNCTION, real_nvcc

FILES = 100
EIGHT_ARCHS = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (75, 80, 86, 89, 90, 100, 103, 120)]
PROJECT = """cmake_minimum_required(VERSION 3.18)
project(bench CUDA)
file(GLOB sources *.cu)
add_library(all_files ${sources})
"""


def compile_commands(compiler: Path, folder: str) -> list[list[str]]:
    settings = [
        f"-DCMAKE_CUDA_COMPILER={compiler}",
        "-DCMAKE_CUDA_ARCHITECTURES=90",
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
    ]
    subprocess.run(["cmake", "-B", folder, *settings], check=True, stdout=subprocess.DEVNULL)
    return [
        shlex.split(entry["command"])
        for entry in json.loads(Path(folder, "compile_commands.json").read_text())
    ]


def cmake_build(nvcc: Path, passes: int) -> None:
    Path("CMakeLists.txt").write_text(PROJECT)
    for number in range(FILES):
        Path(f"{number}.cu").write_text("".join(FUNCTION.format(number * 10 + each) for each in range(10)))
    builds = {"plain": compile_commands(nvcc, "plain"), "wrapped": compile_commands(SAFE_NVCC, "wrapped")}
    seconds = dict.fromkeys(builds, 0.0)
    root = Path.cwd()
    for step in range(FILES * passes):
        for name in sorted(builds, reverse=step % 2 == 1):
            os.chdir(root / name)
            seconds[name] += run_once(builds[name][step % FILES]).cpu_ms / 1000 / passes
    os.chdir(root)
    show(f"{FILES} files with plain nvcc, CPU time", seconds["plain"], "s")
    extra = 100 * (seconds["wrapped"] / seconds["plain"] - 1)
    show("the same through safe-nvcc", seconds["wrapped"], "s", f"{extra:+.2f}% (goal: 1%)")


def narrow(nvcc: Path) -> None:
    command = [*EIGHT_ARCHS, "-c", "0.cu"]
    costs = compare({"plain": [nvcc, *command], "narrow": [SAFE_NVCC, "--safe-narrow", *command]}, 5)
    show("eight archs with plain nvcc", costs["plain"].wall_ms, "ms")
    ratio = costs["plain"].wall_ms / costs["narrow"].wall_ms
    show("the same with narrow", costs["narrow"].wall_ms, "ms", f"{ratio:.1f} times faster (goal: 3)")


def main() -> None:
    nvcc = real_nvcc()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ |= {"XDG_CACHE_HOME": folder, "SAFE_NVCC_TOOLKIT": str(nvcc), "SAFE_NVCC_TARGET": "H100"}
        cmake_build(nvcc, int(sys.argv[1]) if len(sys.argv) > 1 else 1)
        narrow(nvcc)


if __name__ == "__main__":
    main()
