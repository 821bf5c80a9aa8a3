"""`safe-nvcc inspect` beside `cuobjdump -lelf -lptx`, on a large library.

    bench/inspect_speed.py LIBRARY

The library is meant to be libcublasLt.so from conda-forge's libcublas. Without one, it is looked for
in the folder that CUDA_LIBRARIES names.
"""

import os
import sys
from pathlib import Path

from measure import SAFE_NVCC, TOOLKITS, CommandLine, compare, peak_memory_mb, show


def main() -> None:
    folder = os.environ.get("CUDA_LIBRARIES")
    libraries = sys.argv[1:] or (sorted(map(str, Path(folder).glob("libcublasLt.so.*"))) if folder else [])
    if not libraries:
        sys.exit(__doc__)
    library = libraries[0]
    commands: dict[str, CommandLine] = {
        "cuobjdump -lelf -lptx": [TOOLKITS / "13.2/bin/cuobjdump", "-lelf", "-lptx", library],
        "inspect, every generation": [SAFE_NVCC, "inspect", "--target=none", library],
        "inspect --json, one target": [
            SAFE_NVCC,
            "inspect",
            "--target=H100",
            "--allow-partial",
            "--json",
            library,
        ],
    }
    costs = compare(commands, rounds=5)
    memory = {name: peak_memory_mb(command) for name, command in commands.items()}
    peer = next(iter(commands))
    for name in commands:
        show(f"{name}: wall time", costs[name].wall_ms, "ms")
        show(f"{name}: peak memory", memory[name], "MB")
        if name != peer:
            show(f"{name}: times faster", costs[peer].wall_ms / costs[name].wall_ms, "x", "goal: 100")
            show(f"{name}: times less CPU", costs[peer].cpu_ms / costs[name].cpu_ms, "x")
            show(f"{name}: times less memory", memory[peer] / memory[name], "x", "goal: 10")


if __name__ == "__main__":
    main()
