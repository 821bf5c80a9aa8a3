"""What kernels/compat.h restores, on a real GPU."""

from pathlib import Path

import pytest
from harness import SAFE_NVCC, program

SOURCE = Path(__file__).with_name("old_api.c")


@pytest.mark.parametrize("language", ["cu", "c++", "c"])
def test_restored_calls_work_and_restored_fields_equal_their_attributes(work, language):
    toolkit = f"--safe-toolkit={program('nvcc')}"
    work.must(
        SAFE_NVCC, toolkit, "--safe-compat", "-arch=auto", "-x", language, SOURCE, "-lcuda", "-o", "old"
    )
    lines = work.must("./old").stdout.splitlines()
    if lines[-1].startswith("skipped"):
        print(lines.pop())
    fields = {name: values for name, *values in map(str.split, lines)}
    assert len(fields) == 9
    for name, (field, by_runtime, by_driver) in fields.items():
        assert field == by_runtime == by_driver, name
    assert int(fields["clockRate"][0]) > 0 and int(fields["memoryClockRate"][0]) > 0
