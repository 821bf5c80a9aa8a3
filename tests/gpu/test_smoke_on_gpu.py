"""`smoke`, `inspect`, `doctor` and the program itself, against a real driver."""

import csv
from pathlib import Path

import pytest
from harness import SAFE_NVCC, missing, program
from launch_program import codes_in, is_the_recorded_machine, launch, launch_build, report_of

LINES = (Path(__file__).parent / "runs.tsv").read_text().splitlines()
RUNS = list(csv.DictReader((line for line in LINES if not line.startswith("#")), delimiter="\t"))
WORKING = launch_build("12.9", "-arch=all-major")
BUILDS = [WORKING, *(launch_build(run["toolkit"], run["flags"]) for run in RUNS)]


def smoke_error(report):
    return report.get("error") or report["gpus"][0]["files"][0].get("error", 0)


def toolkit_file(pattern):
    root = Path(program("nvcc")).resolve().parents[1]
    return next(root.glob(pattern), None)


@pytest.mark.parametrize("run", RUNS, ids=lambda run: " ".join(run.values()))
def test_smoke_inspect_and_the_program_agree(work, run):
    built = launch_build(run["toolkit"], run["flags"]).path(work)
    env = dict([run["environment"].split("=")]) if run["environment"] else {}
    # CUDA_DISABLE_PTX_JIT does not stop PTX that the driver has in its cache.
    work.env["CUDA_CACHE_PATH"] = str(work.path / "driver-cache")
    error = launch(work, built, env=env).error

    smoke = report_of(work, "smoke", built, env=env)
    assert smoke_error(smoke) == error
    if "error" in smoke:
        assert (smoke["result"], codes_in(smoke)) == ("skipped", ["gpu-hidden", "smoke-skipped"])
    else:
        assert (smoke["result"], smoke["status"]) == (("failed", 1) if error else ("passed", 0))
        assert smoke["gpus"][0]["kernel"]["result"] == "passed"
        assert error or smoke["gpus"][0]["files"][0]["kernels"] > 0

    if is_the_recorded_machine(work):
        assert error == int(run["error"])
    if not env:  # inspect judges the file, and not this shell.
        verdict = report_of(work, "inspect", built)["files"][0]["targets"][0]
        assert (verdict["verdict"] in ("native", "jit"), verdict.get("error") or 0) == (error == 0, error)


def test_the_stub_is_diagnosed(work):
    stub = toolkit_file("**/stubs/libcuda.so") or missing("the toolkit's stub libcuda")
    folder = work.write("stale/libcuda.so.1", stub.read_bytes()).parent
    env = {"LD_LIBRARY_PATH": f"/nowhere:{folder}:{work.env.get('LD_LIBRARY_PATH', '/nowhere')}"}
    built = WORKING.path(work)
    assert launch(work, built, env=env).error == 34
    for report in report_of(work, "smoke", built, env=env), report_of(work, "doctor", env=env):
        assert (report["status"], codes_in(report)[:1]) == (1, ["driver-stub"])
        assert report["findings"][0]["fix"] == f"remove {folder} from LD_LIBRARY_PATH"


def test_a_compat_library_is_blamed_only_if_the_program_fails_with_it(work):
    library = toolkit_file("compat/libcuda.so.1") or pytest.skip("the toolkit has no compat library")
    env = {"LD_LIBRARY_PATH": library.parent}
    built = WORKING.path(work)
    error = launch(work, built, env=env).error
    report = report_of(work, "smoke", built, env=env)
    assert (smoke_error(report), codes_in(report)) == (error, ["driver-compat-library"] if error else [])


@pytest.mark.parametrize(
    ("variable", "value", "code", "status"),
    [
        ("CUDA_VISIBLE_DEVICES", "", "gpu-hidden", 1),
        ("CUDA_VISIBLE_DEVICES", "99", "gpu-hidden", 1),
        ("CUDA_DISABLE_PTX_JIT", "1", "ptx-jit-disabled", 0),
        ("CUDA_FORCE_PTX_JIT", "1", "ptx-jit-forced", 0),
    ],
)
def test_doctor_names_the_variable(work, variable, value, code, status):
    report = report_of(work, "doctor", env={variable: value})
    assert code in codes_in(report)
    assert report["status"] == status


def test_doctors_settings_build_a_program_that_runs_here(work):
    screen = work.must(SAFE_NVCC, "doctor").stdout
    assert "right values" in screen
    work.write("safe-nvcc.toml", screen[screen.index("\n# ") :])
    source = Path(__file__).parent / "programs/launch.cu"
    work.must(SAFE_NVCC, "-arch=auto", source, "-o", "app", env={"CUDA_VISIBLE_DEVICES": ""})
    assert launch(work, "./app", env={"CUDA_DISABLE_PTX_JIT": "1"}).error == 0


def test_smoke_after_a_build_runs_that_builds_arch(work):
    arch = report_of(work, "doctor")["settings"]["target"].split(",")[0]
    built = work.must(SAFE_NVCC, "--safe-smoke", "-arch=auto", "-c", "k.cu")
    assert f"with __CUDA_ARCH__ {arch[3:]}0 [smoke-passed]" in built.stderr


def test_a_failed_smoke_test_fails_make_every_time(work):
    arch = "120" if report_of(work, "doctor")["settings"]["target"] == "sm_90" else "90"
    flags = f"--safe-smoke --safe-mode=warn -gencode arch=compute_{arch},code=sm_{arch}"
    work.write("Makefile", f"k.o: k.cu\n\t{SAFE_NVCC} {flags} -c k.cu\n")
    for _ in range(2):
        result = work.run("make")
        assert result.returncode != 0
        assert "error 209" in result.stderr


@pytest.mark.parametrize("flags", [["-rdc=true"], ["-rdc=true", "-G"], ["-dlto"]])
def test_smoke_loads_device_runtime_code_and_runs_none_of_the_program(work, flags):
    work.write(
        "nested.cu",
        """#include <cstdio>
        __managed__ int seen;
        __global__ void child() { printf("%d", ++seen); }
        __global__ void parent() { child<<<1, 1>>>(); }
        static FILE* const trace = fopen("ran", "w");
        int main() { parent<<<1, 1>>>(); return cudaGetLastError() || cudaDeviceSynchronize() || seen != 1; }
        """,
    )
    work.must(SAFE_NVCC, "-arch=native", *flags, "nested.cu", "-o", "nested")
    assert report_of(work, "smoke", "nested")["result"] == "passed"
    assert not (work.path / "ran").exists()
    work.must("./nested")
    assert (work.path / "ran").exists()
