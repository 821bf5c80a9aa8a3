#!/usr/bin/env python3
"""Checks rules/ against installed toolkits, and prints the rows that a new or different one needs.

    scripts/check-rules.py [NVCC...]

With no arguments it checks the nvcc on PATH and those that scripts/install-toolkit installed.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

RULES = Path(__file__).resolve().parent.parent / "rules"
TOOLKITS = Path(os.environ.get("CUDA_TOOLKITS", Path.home() / ".local/share/safe-nvcc/toolkits"))

Row = dict[str, Any]


def table(file: str, name: str) -> dict[str, Row]:
    rows: dict[str, Row] = tomllib.loads((RULES / file).read_text())[name]
    return rows


def ask(nvcc: Path, *arguments: str | Path) -> str:
    env = {name: value for name, value in os.environ.items() if not name.startswith("NVCC_")}
    done = subprocess.run([nvcc, *arguments], env=env, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{nvcc} {arguments[0]} failed:\n{done.stderr}")
    return done.stdout


def find(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.DOTALL)
    return match[1] if match else sys.exit(f"nvcc's output has nothing like {pattern!r}")


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("."))


def measure(nvcc: Path, help_text: str) -> Row:
    allowed = find(r"\n--gpu-code.*?Allowed values for this option:(.*?)\n\n", help_text)
    archs = sorted(set(re.findall(r"'sm_(\w+)'", allowed)), key=lambda arch: (int(arch.rstrip("af")), arch))
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "empty.cu"), Path(folder, "empty.ptx")
        source.touch()
        # Any host compiler will do for an empty file, once CUDA's own headers are left out.
        ask(nvcc, "-ptx", "-w", "-D__CUDA_RUNTIME_H__", source, "-o", output)
        ptx = output.read_text()
    return {
        "archs": archs,
        "default_arch": find(r"\.target sm_(\w+)", ptx),
        "ptx": find(r"\.version (\S+)", ptx),
    }


def toolkit_faults(version: str, measured: Row) -> list[str]:
    row = table("toolkits.toml", "toolkit").get(version, {})
    faults = []
    if any(row.get(key) != value for key, value in measured.items()):
        fields = measured | {"driver": row.get("driver", "see the release notes"), "source": ["measured"]}
        lines = [f"{key} = {json.dumps(value)}" for key, value in fields.items()]
        faults.append("\n".join(["rules/toolkits.toml needs", f'[toolkit."{version}"]', *lines]))
    known = {capability.replace(".", "") for capability in table("archs.toml", "arch")}
    faults += [
        f"rules/archs.toml needs sm_{arch}"
        for arch in measured["archs"]
        if arch.isdigit() and arch not in known
    ]
    return faults


def option_faults(version: str, help_text: str) -> list[str]:
    options = table("options.toml", "option")
    faults = []
    for name, value, short in re.findall(r"^--(\S+) *(\S.*?)? *\(-(\S+)\)", help_text, re.MULTILINE):
        row = options.get(name)
        in_range = row and numbers(row.get("since", "0")) <= numbers(version) <= numbers(
            row.get("until", version)
        )
        if not row or not in_range or (value and "takes" not in row):
            takes = 'takes = "value", ' if value else ""
            faults.append(
                f'rules/options.toml needs\n{name} = {{ short = "{short}", {takes}since = "{version}", '
                'source = ["measured"] }'
            )
    return faults


def main() -> int:
    on_path = shutil.which("nvcc")
    found = [*sorted(TOOLKITS.glob("*/bin/nvcc")), *([Path(on_path)] if on_path else [])]
    nvccs = [Path(argument) for argument in sys.argv[1:]] or found
    if not nvccs:
        print("skipped: no toolkit is installed")
    failed = False
    for nvcc in (path.resolve() for path in nvccs):
        version = find(r"release (\d+\.\d+)", ask(nvcc, "--version"))
        help_text = ask(nvcc, "--help")
        faults = toolkit_faults(version, measure(nvcc, help_text)) + option_faults(version, help_text)
        print(f"CUDA {version}:", "\n\n".join(faults) or "agrees with the rules")
        failed = failed or bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
