import re

import pytest
from harness import real_nvcc


def test_explain_needs_no_toolkit_and_no_quotes(work):
    result = work.safe("explain", "GTX", "260", env={"PATH": "/gone"})
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("GeForce GTX 260, a GPU\n")


@pytest.mark.parametrize(
    "typed", ["host-flug", "", "-1", "9" * 30, "\x1b[2Jx", "x y " * 30_000], ids=range(6)
)
def test_anything_else_is_bad_usage(work, typed):
    result = work.safe("explain", "--", typed)
    assert (result.returncode, result.stdout) == (2, "")
    assert "is not a finding's code" in result.stderr
    assert "\x1b" not in result.stderr
    assert len(result.stderr) < 1000


@pytest.mark.parametrize("version", ["11.8", "13.2"])
@pytest.mark.parametrize(("header", "prefix"), [("driver_types.h", "cudaError"), ("cuda.h", "CUDA_ERROR_")])
def test_every_error_in_the_headers_is_known_by_its_number(work, version, header, prefix):
    text = next(real_nvcc(version).parent.parent.rglob(f"include/{header}")).read_text()
    numbers = dict(re.findall(rf"^\s+({prefix}\w+)\s*=\s*(\d+)", text, re.M))
    assert len(numbers) > 50
    sheets = work.safe("explain", *numbers).stdout.split("\n\n")
    for name, number in numbers.items():
        assert any(sheet.startswith(f"CUDA error {number}:") and name in sheet.split() for sheet in sheets), (
            name
        )
