"""Builds and runs programs/launch.cu."""

import json
import re
from dataclasses import dataclass

from prebuilt import Build


def launch_build(toolkit, flags, compiler="nvcc"):
    """Flags before a `|` are for a compile with -dc, and those after it for the link."""
    if "|" not in flags:
        return Build(toolkit, (f"{compiler} {flags} {{programs}}/launch.cu -o program",))
    compile_flags, link_flags = flags.split("|")
    steps = f"{compiler} -dc {compile_flags} {{programs}}/launch.cu", f"nvcc {link_flags} launch.o -o program"
    return Build(toolkit, steps)


@dataclass
class Launch:
    error: int
    stderr: str


def launch(work, program, *arguments, env=None):
    result = work.must(program, *arguments, env=env)
    error, value = map(
        int, re.fullmatch(r"launch (\d+) synchronize \d+ value (\d+)\n", result.stdout).groups()
    )
    assert (error == 0) == (value == 42)
    return Launch(error, result.stderr)


def report_of(work, *arguments, env=None):
    """The JSON of a subcommand, with its exit status added."""
    result = work.safe(*arguments, "--json", env=env)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout) | {"status": result.returncode}


def codes_in(report):
    return [finding["code"] for finding in report["findings"]]


def is_the_recorded_machine(work):
    """Whether the errors in runs.tsv apply here. Elsewhere the tests ask only for agreement."""
    query = work.must("nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader")
    return all(line.startswith("9.0, 580.") for line in query.stdout.splitlines())
