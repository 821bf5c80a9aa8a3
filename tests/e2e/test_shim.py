"""`safe-nvcc shim` with real toolkits and build systems, and with folders laid out as packagers do."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import SAFE_NVCC, host_flags, own_lines, program, real_nvcc

MAKEFILE = """
app: main.o k.o
\tg++ -o app main.o k.o -L$(CUDA_PATH)/lib64 -lcudart
main.o: main.cpp
\tg++ -I$(CUDA_PATH)/include -c main.cpp
k.o: k.cu
\t$(CUDA_PATH)/bin/nvcc -I$(CUDA_PATH)/include $(FLAGS) -arch=sm_20 -c k.cu
"""
MAIN = "#include <cuda_runtime.h>\nint main() { return cudaDeviceSynchronize(); }\n"
# Other headers than cuda_runtime.h bring the struct in, too.
OLD_MAIN = """#include <vector_functions.h>
#include <cuda_runtime.h>
#include <texture_fetch_functions.h>
int main() { cudaDeviceProp p; cudaGetDeviceProperties(&p, 0); return cudaThreadSynchronize() + p.clockRate; }
"""
OLD_KERNEL = "int rate() { cudaDeviceProp p; cudaGetDeviceProperties(&p, 0); return p.memoryClockRate; }\n"


def make_shim(work, nvcc, *flags, name="shim"):
    work.must(SAFE_NVCC, "shim", name, f"--toolkit={nvcc}", "--target=none", *flags)
    return work.path / name


def snapshot(folder):
    """Every link and file below the folder, with what it holds and when it was made."""
    paths = [os.path.join(top, name) for top, folders, files in os.walk(folder) for name in folders + files]
    return {
        path: (os.readlink(path) if os.path.islink(path) else None, os.lstat(path).st_mtime_ns)
        for path in paths
        if os.path.islink(path) or os.path.isfile(path)
    }


def lay_out(work, nvcc, *files, version="13.2"):
    for name in files:
        work.write(name, "", executable="bin/" in name)
    return work.stand_in_nvcc(version, name=nvcc)


def nvidia_toolkit(work, root="cuda", version="13.2"):
    target = f"{root}/targets/x86_64-linux"
    parts = [
        "include/cuda_runtime.h",
        "include/crt/host_runtime.h",
        "include/crt/host_config.h",
        "lib/libcudart.so",
    ]
    own = ["bin/ptxas", "bin/any-new-tool", "version.json", "extras/CUPTI/readme"]
    files = [f"{target}/{part}" for part in parts] + [f"{root}/{part}" for part in own]
    nvcc = lay_out(work, f"{root}/bin/nvcc", *files, version=version)
    (work.path / root / "include").symlink_to("targets/x86_64-linux/include")
    (work.path / root / "lib64").symlink_to("targets/x86_64-linux/lib")
    return nvcc


@pytest.mark.parametrize("version", ["11.8", "13.2"])
def test_make_builds_through_cuda_path(work, version):
    shim = make_shim(work, real_nvcc(version))
    work.write("Makefile", MAKEFILE)
    work.write("main.cpp", MAIN)
    result = work.must(program("make"), f"CUDA_PATH={shim}", f"FLAGS={' '.join(host_flags(version))}")
    assert f"CUDA {version}" in own_lines(result) and "[arch-removed]" in own_lines(result)
    assert (work.path / "app").exists()


def test_files_that_gcc_compiles_get_the_old_apis_only_with_compat(work):
    work.write("Makefile", MAKEFILE)
    work.write("main.cpp", OLD_MAIN)
    work.write("k.cu", OLD_KERNEL)
    make = [program("make"), f"CUDA_PATH={work.path}/shim"]
    shim = make_shim(work, real_nvcc("13.2"), "--compat")
    assert "[compat-apis]" in own_lines(work.must(*make))
    work.must(
        "g++", "-isystem", shim / "include", "-Wall", "-Wpedantic", "-Werror", "-fsyntax-only", "main.cpp"
    )
    driver = "#include <cuda.h>\nint f(CUcontext *c) { return cuCtxCreate(c, 0, 0); }"
    work.must("gcc", f"-I{shim}/include", "-fsyntax-only", "-x", "c", "-", stdin=driver)
    thrust = "#include <thrust/detail/config.h>\nthrust::binary_function<int, int, int>::result_type x;"
    work.must("g++", f"-I{shim}/include", "-fsyntax-only", "-x", "c++", "-", stdin=thrust)
    # Meson reads the version from the text.
    assert "#define CUDART_VERSION 13020" in (shim / "include/cuda_runtime_api.h").read_text()

    make_shim(work, real_nvcc("13.2"))
    assert "texture_fetch_functions.h" in work.run(*make, "-B").stderr
    work.write("main.cpp", OLD_MAIN.replace("#include <texture_fetch_functions.h>", ""))
    work.must("g++", f"-I{shim}/include", "-include", "safe_nvcc/compat.h", "-fsyntax-only", "main.cpp")


@pytest.mark.parametrize("legacy", [True, False], ids=["FindCUDA", "CUDA language"])
def test_cmake_gives_the_shims_headers_to_gcc(work, legacy):
    shim = make_shim(work, real_nvcc("13.2"), "--compat")
    work.write("main.cpp", OLD_MAIN)
    work.write("k.cu", OLD_KERNEL)
    if legacy:
        body = "project(p CXX)\nfind_package(CUDA REQUIRED)\n"
        body += "cuda_add_executable(app main.cpp k.cu OPTIONS -arch=sm_30)"
        choice = f"-DCUDA_TOOLKIT_ROOT_DIR={shim}"
    else:
        body = "project(p CXX CUDA)\ninclude_directories(${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})\n"
        body += "add_executable(app main.cpp k.cu)"
        choice = f"-DCMAKE_CUDA_COMPILER={shim}/bin/nvcc"
    work.write("CMakeLists.txt", f"cmake_minimum_required(VERSION 3.10)\n{body}\n")
    work.must(program("cmake"), "-S", ".", "-B", "build", choice)
    built = work.must("cmake", "--build", "build")
    assert "[compat-apis]" in built.stdout + built.stderr


def test_the_toolkit_is_pinned_however_the_shim_is_reached(work):
    shim = make_shim(work, real_nvcc("12.9"))
    other = real_nvcc("13.2")
    (work.path / "link").symlink_to(shim / "bin/nvcc")
    work.write("safe-nvcc.toml", f'toolkit = "{other}"\n')
    env = {"SAFE_NVCC_TOOLKIT": other, "PATH": f"{shim}/bin:{other.parent}:{work.env['PATH']}"}
    for command in (["nvcc"], [shim / "bin/nvcc"], ["./link"], [program("ccache"), "nvcc"]):
        assert "release 12.9" in work.must(*command, "--version", env=env).stdout
    assert "release 12.9" in work.must(SAFE_NVCC, f"--safe-toolkit={shim}", "--version").stdout


def test_a_shim_made_while_one_is_on_path_leads_to_a_real_toolkit(work):
    nvcc = nvidia_toolkit(work)
    shim = make_shim(work, nvcc)
    for name in ("second", "shim"):
        work.must(SAFE_NVCC, "shim", name, env={"PATH": f"{shim}/bin:{work.env['PATH']}"})
        assert f'toolkit = "{nvcc}"' in (work.path / name / "safe-nvcc-shim.toml").read_text()


def test_nvidias_layout_comes_along_whole(work):
    shim = make_shim(work, nvidia_toolkit(work), "--compat")
    assert (shim / "bin/nvcc").resolve() == SAFE_NVCC.resolve()
    for part in (
        "bin/any-new-tool",
        "version.json",
        "extras/CUPTI/readme",
        "lib64/libcudart.so",
        "lib/libcudart.so",
    ):
        assert (shim / part).is_file(), part
    assert (shim / "include/crt/host_config.h").is_symlink()
    assert "safe_nvcc/compat.h" in (shim / "targets/x86_64-linux/include/cuda_runtime.h").read_text()
    assert not (shim / "include/cublas_v2.h").exists()


def test_debians_layout_gives_only_cudas_files(work):
    own, triple = "usr/lib/nvidia-cuda-toolkit", "usr/lib/x86_64-linux-gnu"
    cudas = [
        "usr/bin/cuobjdump",
        "usr/include/cuda_runtime.h",
        "usr/include/thrust/sort.h",
        f"{triple}/libcudart.so",
    ]
    others = [
        f"{own}/bin/gcc",
        "usr/bin/python3",
        "usr/bin/ncurses6-config",
        "usr/include/stdio.h",
        f"{triple}/libc.so",
    ]
    real = lay_out(work, f"{own}/bin/nvcc", f"{triple}/stubs/libcuda.so", *cudas, *others, version="11.8")
    shim = make_shim(work, work.write("usr/bin/nvcc", f'#!/bin/sh\nexec {real} "$@"\n', executable=True))
    assert sorted(os.listdir(shim / "bin")) == ["cuobjdump", "nvcc"]
    assert sorted(os.listdir(shim / "include")) == ["cuda_runtime.h", "safe_nvcc", "thrust"]
    assert sorted(os.listdir(shim / "lib64")) == ["libcudart.so", "stubs"]


def test_condas_layout_gives_only_cudas_files(work):
    target = "env/targets/x86_64-linux"
    cudas = [
        "env/bin/ptxas",
        "env/nvvm/bin/cicc",
        f"{target}/include/cuda_runtime.h",
        f"{target}/lib/libcudart.so",
    ]
    others = [
        "env/conda-meta/history",
        "env/bin/python",
        "env/lib/libstdc++.so",
        "env/include/zlib.h",
        "env/share/x",
    ]
    shim = make_shim(work, lay_out(work, "env/bin/nvcc", *cudas, *others))
    visible = sorted(name for name in os.listdir(shim) if not name.startswith("."))
    assert visible == ["bin", "include", "lib", "lib64", "nvvm", "safe-nvcc-shim.toml", "targets"]
    assert sorted(os.listdir(shim / "bin")) == ["nvcc", "ptxas"]
    assert sorted(os.listdir(shim / "include")) == ["cuda_runtime.h", "safe_nvcc"]
    assert os.listdir(shim / "lib64") == ["libcudart.so"]


def test_nvtx_keeps_its_old_header_and_library(work):
    nvcc = nvidia_toolkit(work)
    work.write("cuda/include/nvtx3/nvToolsExt.h", "static int nvtxRangePop(void) { return 0; }")
    shim = make_shim(work, nvcc, "--compat")
    work.write("main.c", "#include <nvToolsExt.h>\nint main(void) { return nvtxRangePop(); }")
    work.must("gcc", f"-I{shim}/include", "main.c", f"-L{shim}/lib64", "-lnvToolsExt")


def test_running_it_again_touches_nothing(work):
    nvcc = nvidia_toolkit(work)
    before = snapshot(make_shim(work, nvcc, "--compat"))
    assert snapshot(make_shim(work, nvcc, "--compat")) == before


def test_running_it_again_follows_the_new_command_and_keeps_what_the_user_added(work):
    first, second = nvidia_toolkit(work), nvidia_toolkit(work, 'other "cuda"', "12.9")
    work.write("cuda/include/only_in_first.h", "")
    toolkit = snapshot(work.path / "cuda")
    shim = make_shim(work, first)
    record = shim / "safe-nvcc-shim.toml"
    text = record.read_text().replace('target = "none"', 'target = [\n  "sm_80",\n]')
    record.write_bytes(("\ufeff" + text + '# mine\nmode = "warn"\n').replace("\n", "\r\n").encode())
    work.write("shim/lib64/libmine.so", "mine")

    make_shim(work, first, "--compat")
    make_shim(work, second)
    assert "release 12.9" in work.must(shim / "bin/nvcc", "--version").stdout
    assert not os.path.lexists(shim / "include/only_in_first.h")
    assert (shim / "include/crt").is_symlink() and (shim / "include/cuda_runtime.h").is_symlink()
    assert (shim / "lib64/libmine.so").read_text() == "mine"
    text = record.read_text()
    assert '# mine\nmode = "warn"' in text and "compat" not in text and "sm_80" not in text
    assert snapshot(work.path / "cuda") == toolkit


@pytest.mark.parametrize("mine", ["bin/nvcc", "include/safe_nvcc/compat.h", "include/crt", "extras"])
def test_what_the_user_put_in_its_place_stops_it(work, mine):
    nvcc = nvidia_toolkit(work)
    shim = make_shim(work, nvcc)
    (shim / mine).unlink()
    (shim / mine).write_text("mine")
    before = snapshot(work.path)
    result = work.safe("shim", "shim", f"--toolkit={nvcc}", "--compat")
    assert result.returncode == 2 and mine in result.stderr
    assert snapshot(work.path) == before


def test_it_never_writes_through_a_link_that_the_user_made(work):
    nvcc = nvidia_toolkit(work)
    shim = make_shim(work, nvcc)
    (shim / "include").rename(work.path / "moved")
    (shim / "include").symlink_to(work.path / "moved")
    before = snapshot(work.path)
    assert work.safe("shim", "shim", f"--toolkit={nvcc}", "--compat").returncode == 2
    assert snapshot(work.path) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cuda"], "did not make"),
        (["."], "did not make"),
        (["k.cu"], "not a folder"),
        (["k.cu/shim"], "Not a directory"),
        (["newer"], "shim_format"),
        ([""], "empty"),
        (["shim", "--mode=quick"], "quick"),
        (["shim", "--target=no such GPU"], "no such GPU"),
    ],
)
def test_a_bad_request_changes_nothing(work, arguments, cause):
    nvcc = nvidia_toolkit(work)
    work.write("newer/safe-nvcc-shim.toml", "shim_format = 2\n")
    work.must(SAFE_NVCC, f"--safe-toolkit={nvcc}", "--safe-target=none", "-c", "k.cu")
    before = snapshot(work.path)
    result = work.safe("shim", *arguments, f"--toolkit={nvcc}")
    assert result.returncode == 2 and cause in result.stderr
    assert snapshot(work.path) == before


def test_several_at_once_make_one_shim(work):
    nvcc = nvidia_toolkit(work)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: make_shim(work, nvcc, "--compat"), range(8)))
    assert "release 13.2" in work.must("shim/bin/nvcc", "--version").stdout
