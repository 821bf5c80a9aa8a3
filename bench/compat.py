"""What `compat` adds to a small compile."""

import tempfile
from pathlib import Path

from measure import SAFE_NVCC, TOOLKITS, CommandLine, compare, show

KERNEL = "__global__ void k(int *p) { *p = 1; }\n"
SOURCES = {"one kernel": KERNEL, "one kernel and cuda.h": "#include <cuda.h>\n" + KERNEL}


def main() -> None:
    nvcc = TOOLKITS / "13.2/bin/nvcc"
    wrapper: CommandLine = [SAFE_NVCC, f"--safe-toolkit={nvcc}", "--safe-target=none"]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "k.cu"
        job: CommandLine = ["-c", source, "-o", source.with_suffix(".o")]
        for name, text in SOURCES.items():
            source.write_text(text)
            commands = {"without": [*wrapper, *job], "with": [*wrapper, "--safe-compat", *job]}
            cost = compare(commands, rounds=21, env={"XDG_CACHE_HOME": folder})
            show(f"compile of {name}", cost["without"].cpu_ms, "ms")
            added = (cost["with"].cpu_ms / cost["without"].cpu_ms - 1) * 100
            show("  CPU time that compat adds", added, "%", "goal: under 3")


if __name__ == "__main__":
    main()
