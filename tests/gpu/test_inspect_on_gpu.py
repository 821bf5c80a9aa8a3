"""What `inspect` says of a program is what happens when it runs. The cases are written for sm_90."""

import json

import pytest
from prebuilt import Build

SOURCE = "{programs}/two_kernels.cu"
SASS_80 = "-gencode arch=compute_80,code=sm_80"
SASS_90 = "-gencode arch=compute_90,code=sm_90"


def two_objects(first, second, link, toolkit="13.0"):
    return Build(
        toolkit,
        (
            f"nvcc {first} {SOURCE} -o first.o",
            f"nvcc {second} -DSECOND {SOURCE} -o second.o",
            "nvcc -lib second.o -o libsecond.a",
            f"nvcc {link} first.o libsecond.a -o program",
        ),
    )


CASES = {
    "stale object": two_objects(f"-c {SASS_90}", f"-c {SASS_80}", ""),
    "dropped member": two_objects(f"-dc {SASS_90}", f"-dc {SASS_80}", SASS_90),
    "all dropped": two_objects(f"-dc {SASS_80}", f"-dc {SASS_80}", SASS_90),
    "member linked from PTX": two_objects(f"-dc {SASS_90}", "-dc -arch=sm_80", SASS_90),
    "relinked PTX": two_objects("-dc -arch=sm_80", "-dc -arch=sm_80", "-arch=sm_80"),
    "relinked machine code": two_objects(f"-dc {SASS_90}", f"-dc {SASS_90}", ""),
    "relinked in part": two_objects("-dc -arch=sm_80", f"-dc {SASS_80}", "-arch=sm_80"),
    "nothing to relink": two_objects(f"-dc {SASS_80}", f"-dc {SASS_80}", SASS_80),
    "relinked new PTX": two_objects("-dc -arch=sm_80", "-dc -arch=sm_80", "-arch=sm_80", "13.2"),
}
HUNGRY = Build("13.0", ("nvcc -arch=all-major {programs}/hungry_kernels.cu -o program",))
BUILDS = [*CASES.values(), HUNGRY]


def inspected(work, program, *flags):
    return json.loads(work.safe("inspect", "--json", *flags, program).stdout)["files"][0]


@pytest.mark.parametrize("case", CASES)
def test_the_verdict_and_the_error_are_the_programs(work, case):
    program = CASES[case].path(work)
    errors = [int(word) for word in work.must(program).stdout.split()]
    target = inspected(work, program)["targets"][0]

    failed = [error for error in errors if error]
    verdicts = [("native", "jit"), ("partial",), ("fails",)][len(failed)]
    assert target["verdict"] in verdicts, errors
    assert set(failed) == {target["error"]} - {None}, errors


def test_registers_shared_memory_and_the_largest_block_are_the_runtimes(work):
    program = HUNGRY.path(work)
    kernels = {kernel["name"]: kernel for kernel in inspected(work, program, "--kernels")["kernels"]}
    lines = [line.split() for line in work.must(program).stdout.splitlines()]

    assert {name for name, *_ in lines} == set(kernels)
    for name, *numbers in lines:
        registers, shared, largest, at_limit, over_limit = map(int, numbers)
        built = {(image["registers"], image["shared_bytes"]) for image in kernels[name]["images"]}
        assert (registers, shared) in built, name
        assert kernels[name]["targets"][0]["largest_block"] == largest, name
        assert at_limit == 0 and over_limit != 0, name
