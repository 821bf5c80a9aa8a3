"""Finding the real nvcc, the GPUs and the driver, and remembering them."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import BUILD, SAFE_NVCC, real_nvcc

NVML, CUDA = BUILD / "tests/stand_ins/nvml", BUILD / "tests/stand_ins/cuda"


def machine(*libraries, gpus="8.6", **variables):
    env = {"LD_LIBRARY_PATH": ":".join(map(str, libraries)), "STAND_IN_GPUS": gpus, "STAND_IN_LOG": "inits"}
    return env | variables


def targets(work, env):
    return work.check("-c", "k.cu", toolkit="13.0", target="auto", env=env)["targets"]


def inits(work):
    return (work.path / "inits").read_text().split("\n")[:-1]


def test_links_copies_and_scripts_of_ourselves_are_passed_over(work):
    work.stand_in_nvcc("12.4", name="real/nvcc")
    work.write("script/nvcc", f'#!/bin/sh\nset -e\n[ -n "$X" ] || "{SAFE_NVCC}" "$@"\n', executable=True)
    for folder in ("link", "copy"):
        (work.path / folder).mkdir()
    (work.path / "link/nvcc").symlink_to(SAFE_NVCC)
    shutil.copy(SAFE_NVCC, work.path / "copy/nvcc")
    path = ":".join(str(work.path / folder) for folder in ("link", "copy", "script", "real"))
    for entry in ("link", "copy", "script"):
        work.must(work.path / entry / "nvcc", "-c", "k.cu", env={"PATH": path, "SAFE_NVCC_TARGET": "none"})
    assert work.calls() == [["-c", "k.cu"]] * 3


def test_the_search_goes_from_path_to_cuda_home_to_cuda_path(work):
    env = {"PATH": work.stand_in_nvcc("12.1", name="a/nvcc").parent}
    for name, version in (("CUDA_HOME", "12.2"), ("CUDA_PATH", "12.3")):
        env[name] = work.stand_in_nvcc(version, name=f"{name}/bin/nvcc").parent.parent
    assert "12.3" in work.safe("--safe-toolkit=12.3", "--version", env=env).stdout
    for name, version in (("PATH", "12.1"), ("CUDA_HOME", "12.2"), ("CUDA_PATH", "12.3")):
        assert version in work.safe("--version", env=env).stdout
        env[name] = "/missing"
    result = work.safe("--safe-toolkit=9.0", "-c", "k.cu", env=env)
    assert result.returncode == 2 and "CUDA 9.0 is not installed" in result.stderr


def test_the_launcher_form_uses_the_compiler_that_it_is_given(work):
    nvcc = work.stand_in_nvcc("13.2")
    work.must(
        SAFE_NVCC, nvcc, "-arch=sm_35", "k.cu", env={"SAFE_NVCC_TOOLKIT": "12.4", "SAFE_NVCC_TARGET": "none"}
    )
    assert work.calls() == [["-arch=sm_75", "k.cu"]]
    assert work.must(SAFE_NVCC, "/bin/echo", "-arch=sm_35").stdout == "-arch=sm_35\n"


def test_a_toolkit_beyond_the_rules_is_asked_for_its_archs(work):
    nvcc = work.write(
        "nvcc",
        """#!/bin/sh
case "$1" in
  --version) echo "release 19.0, V19.0.1" ;;
  --list-gpu-code) printf 'sm_120\\nsm_200\\n' ;;
esac
""",
        executable=True,
    )
    plan = work.check(
        "-arch=sm_200", "-brand-new-flag", "-c", "k.cu", toolkit=nvcc, target="sm_200", driver="999"
    )
    assert plan["findings"] == [] and plan["images"] == ["sass:200", "ptx:200"]
    assert work.check("-arch=sm_80", "-c", "k.cu", toolkit=nvcc)["images"] == ["sass:120", "ptx:120"]


def test_a_toolkit_beside_the_chosen_one_is_named_if_it_would_do(work):
    real_nvcc("12.9")
    plan = work.check("-c", "k.cu", toolkit=real_nvcc("13.2"), target="GTX 1080")
    assert "CUDA 12.9 is installed" in plan["findings"][0]["fix"]


def test_nvml_is_asked_once_and_the_driver_api_not_at_all(work):
    env = machine(NVML, CUDA, gpus="8.6,7.5,8.6")
    with ThreadPoolExecutor(64) as pool:
        answers = list(pool.map(lambda _: targets(work, env), range(64)))
    assert answers == [["sm_75", "sm_86"]] * 64
    assert len(inits(work)) == 1 and "nvml" in inits(work)[0]


def test_the_detected_driver_counts_only_for_detected_targets(work):
    env = machine(NVML, gpus="9.0", STAND_IN_DRIVER="580.65.06", STAND_IN_CUDA="13.0")
    assert "sass:90" in work.check("-c", "k.cu", toolkit="13.2", target="auto", env=env)["images"]
    assert work.check("-c", "k.cu", toolkit="13.2", target="H100", env=env)["findings"] == []


@pytest.mark.parametrize("libraries", [(NVML,), (CUDA,), (NVML, CUDA)], ids=["nvml", "cuda", "both"])
def test_hidden_gpus_are_no_targets(work, libraries):
    for visible, expected in ((None, ["sm_75", "sm_86"]), ("1", ["sm_75"]), ("", []), ("5", [])):
        assert targets(work, machine(*libraries, gpus="8.6,7.5", CUDA_VISIBLE_DEVICES=visible)) == expected


def test_a_stub_library_is_no_gpu(work):
    (work.path / "libcuda.so.1").symlink_to(next(real_nvcc("12.9").parent.parent.glob("**/stubs/libcuda.so")))
    assert targets(work, {"LD_LIBRARY_PATH": f"{work.path}:{NVML}", "STAND_IN_NVML_ERROR": "9"}) == []


def test_a_new_driver_library_gets_a_new_answer(work):
    library = Path(shutil.copy(NVML / "libnvidia-ml.so.1", work.path))
    assert targets(work, machine(work.path, gpus="8.6")) == ["sm_86"]
    assert targets(work, machine(work.path, gpus="9.0")) == ["sm_86"]
    library.touch()
    assert targets(work, machine(work.path, gpus="9.0")) == ["sm_90"]


def test_another_container_gets_a_new_answer(work):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot make a mount namespace")
    assert targets(work, machine(NVML, gpus="8.6")) == ["sm_86"]
    inside = work.must("unshare", "-rm", SAFE_NVCC, "archs", "--toolkit=13.0", env=machine(NVML, gpus="9.0"))
    assert "sm_90" in inside.stdout


def test_a_corrupt_or_unwritable_cache_is_ignored(work):
    env = machine(NVML)
    assert targets(work, env) == ["sm_86"]
    entries = [path for path in Path(work.env["XDG_CACHE_HOME"]).rglob("*") if path.is_file()]
    for entry in entries:
        entry.write_bytes(entry.read_bytes().replace(b"8.6", b"7.5"))
    assert entries and targets(work, env) == ["sm_86"]
    assert targets(work, env | {"XDG_CACHE_HOME": "/dev/null"}) == ["sm_86"]


def test_a_driver_that_hangs_is_waited_for_once(work):
    env = machine(NVML, STAND_IN_HANG="1")
    work.must(SAFE_NVCC, f"--safe-toolkit={work.stand_in_nvcc('13.0')}", "--version", env=env)
    plans = [work.check("-c", "k.cu", toolkit="13.0", target="auto", env=env) for _ in range(2)]
    assert [[each["code"] for each in plan["findings"]] for plan in plans] == [["driver-not-answering"], []]
    assert len(inits(work)) == 1


def test_a_driver_that_crashes_is_no_gpu(work):
    assert targets(work, machine(NVML, STAND_IN_CRASH="1")) == []
