"""A guarded program gets the same errors as a plain one, and tells of each once."""

import pytest
from launch_program import is_the_recorded_machine, launch, launch_build
from prebuilt import Build

GUARDED = "safe-nvcc --safe-guard"
TOOLKITS = ["11.8", "12.9", "13.2"]
SASS_80 = "-gencode arch=compute_80,code=sm_80"
SASS_90 = "-gencode arch=compute_90,code=sm_90"


def guarded_object(toolkit, flags):
    """As CMake builds: the link is not ours."""
    return Build(toolkit, (f"{GUARDED} -c {flags} {{programs}}/launch.cu", "nvcc launch.o -o program"))


def pair(toolkit, flags, guarded=None):
    return launch_build(toolkit, flags), guarded or guarded_object(toolkit, flags)


BAD_CODE = [
    *(
        (pair(toolkit, SASS_80), 209, "rebuild with -gencode arch=compute_90,code=sm_90")
        for toolkit in TOOLKITS
    ),
    (pair("13.2", "-arch=sm_80"), 222, "reads PTX only up to CUDA 13.0"),
    (pair("13.2", SASS_80, launch_build("13.2", SASS_80, GUARDED)), 209, "rebuild with"),
]
GOOD_CODE = [
    *(pair(toolkit, SASS_90) for toolkit in TOOLKITS),
    pair("12.9", SASS_90, guarded_object("12.9", f"{SASS_90} --default-stream per-thread")),
    pair("13.2", SASS_90, launch_build("13.2", f"{SASS_90} --default-stream per-thread", GUARDED)),
    pair("13.2", SASS_90, launch_build("13.2", f"{SASS_90} | {SASS_90}", GUARDED)),
]
BUILDS = [build for builds in [*GOOD_CODE, *(case[0] for case in BAD_CODE)] for build in builds]


def compare(work, builds, *arguments):
    plain, guarded = (launch(work, build.path(work), *arguments) for build in builds)
    assert guarded.error == plain.error
    if guarded.error == 0:
        assert guarded.stderr == ""
    else:
        error, _cure = guarded.stderr.splitlines()
        assert error.startswith("safe-nvcc: error: kernel mark(int*) did not launch on ")
        assert f"({guarded.error})" in error
    return guarded


@pytest.mark.parametrize(("builds", "error", "cure"), BAD_CODE)
@pytest.mark.parametrize("how", ["plain", "ex"])
def test_code_that_does_not_fit_is_reported(work, builds, error, cure, how):
    result = compare(work, builds, 32, 0, how)
    if is_the_recorded_machine(work):
        assert result.error == error
        assert "(sm_90)" in result.stderr
        assert cure in result.stderr


@pytest.mark.parametrize("builds", GOOD_CODE)
@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        ("32 0 plain", ""),
        ("2048 0 plain", "the block has 2048 threads; use at most 1024"),
        ("2048 0 ex", "the block has 2048 threads"),
        ("2048 0 cooperative", "the block has 2048 threads"),
        ("32 65536 plain", "asks for 65536 bytes of shared memory; use at most 49152"),
    ],
)
def test_a_bad_launch_size_is_reported(work, builds, arguments, cure):
    result = compare(work, builds, *arguments.split())
    if is_the_recorded_machine(work):
        assert (result.error != 0) == bool(cure)
        assert cure in result.stderr
