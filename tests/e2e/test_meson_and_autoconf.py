"""Real Meson and autoconf projects, and their probes."""

import pytest
from harness import SAFE_NVCC, images_of, newest, program, real_nvcc

MESON_BUILD = """
project('demo', 'cpp', 'cuda')
cuda = meson.get_compiler('cuda')
message('answers', cuda.compiles('int i;'), cuda.compiles('int i;', args: '-arch=sm_70'),
        cuda.compiles('int i;', args: '-arch=sm_80'))
static_library('k', 'k.cu', cuda_args: ['-gencode=arch=compute_35,code=sm_35', '-arch=auto'])
"""


@pytest.fixture
def shimmed(work):
    work.must(SAFE_NVCC, "shim", "--toolkit", real_nvcc("13.2"), "cuda")
    work.env |= {"SAFE_NVCC_TARGET": "sm_80", "CCACHE_DIR": str(work.path / "ccache")}
    return work


@pytest.mark.parametrize("age", ["old", "new"])
def test_meson_through_a_native_file(shimmed, age):
    meson = program("meson") if age == "old" else newest("meson")
    shimmed.write("meson.build", MESON_BUILD)
    shimmed.write("native.ini", f"[binaries]\ncuda = '{shimmed.path}/cuda/bin/nvcc'\n")
    stale = "-Dcuda_args=-gencode=arch=compute_50,code=sm_50"
    setup = shimmed.must(meson, "setup", "--native-file", "native.ini", stale, "build")
    assert "answers true false true" in setup.stdout.lower() and "nvcc 13.2" in setup.stdout
    shimmed.must(program("ninja"), "-C", "build")
    assert images_of(shimmed, "build/libk.a") == {"sass:80", "ptx:80"}


def test_meson_puts_ccache_in_front_and_still_gets_the_right_object(shimmed):
    program("ccache")
    shimmed.write(
        "meson.build", "project('demo', 'cpp', 'cuda')\nstatic_library('k', 'k.cu', cuda_args: '-arch=auto')"
    )
    shimmed.env["PATH"] = f"{shimmed.path}/cuda/bin:{shimmed.env['PATH']}"
    assert "ccache nvcc" in shimmed.must(program("meson"), "setup", "build").stdout
    for arch in ("80", "90"):
        shimmed.must("ninja", "-C", "build", "clean")
        shimmed.must("ninja", "-C", "build", env={"SAFE_NVCC_TARGET": f"sm_{arch}"})
        assert images_of(shimmed, "build/libk.a") == {f"sass:{arch}", f"ptx:{arch}"}


def test_autoconf_probes_get_nvccs_answer(shimmed):
    shimmed.write(
        "configure.ac",
        """AC_INIT([demo], [1])
echo 'int i;' >conftest.cu
for flag in -DPLAIN -arch=sm_70 -arch=sm_80; do
  AS_IF([$NVCC $NVCCFLAGS $flag -c conftest.cu], [echo yes], [echo no])
done
""",
    )
    shimmed.must(program("autoconf"))
    result = shimmed.must(
        "./configure", "NVCC=cuda/bin/nvcc", "NVCCFLAGS=-gencode=arch=compute_50,code=sm_50"
    )
    assert result.stdout.split() == ["yes", "no", "yes"]


@pytest.mark.parametrize(
    ("flag", "accepted"), [("-arch=sm_70", False), ("-Wall", False), ("-arch=sm_90", True)]
)
def test_a_compile_of_dev_null_gets_nvccs_answer(shimmed, flag, accepted):
    arguments = ["--safe-mode=strict" if accepted else "--safe-mode=fix", flag, "-x", "cu", "-E", "/dev/null"]
    assert (shimmed.run("cuda/bin/nvcc", *arguments).returncode == 0) == accepted
