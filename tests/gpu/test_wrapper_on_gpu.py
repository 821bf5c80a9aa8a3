"""What the wrapper builds computes the right result on this machine's GPU."""

import re
import subprocess

import pytest
from harness import ROOT, SAFE_NVCC, own_lines, program

EXAMPLE = ROOT / "examples/squares.cu"
RIGHT = "1 4 9 16 (no error)\n"


def capability():
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    return subprocess.check_output(query, text=True).split()[0]


def test_auto_is_silent_and_right(work):
    assert work.must(SAFE_NVCC, "-arch=auto", EXAMPLE).stderr == ""
    assert work.must("./a.out").stdout == RIGHT
    assert work.must(SAFE_NVCC, "archs", "--format=torch").stdout == f"{capability()}+PTX\n"


@pytest.mark.parametrize("extra", [["-rdc=true"], ["-dlto"], ["-run"]])
def test_auto_with_other_ways_to_link(work, extra):
    result = work.must(SAFE_NVCC, "-arch=auto", *extra, EXAMPLE)
    assert (result.stdout or work.must("./a.out").stdout) == RIGHT


def test_machine_code_for_an_older_gpu_fails_with_nvcc_and_runs_with_the_wrapper(work):
    if float(capability()) < 9:
        pytest.skip("this GPU is not newer than sm_80 code")
    flags = ["-gencode", "arch=compute_80,code=sm_80", EXAMPLE]
    work.must(program("nvcc"), *flags)
    assert "no kernel image" in work.run("./a.out").stdout
    assert "[target-above-arch]" in own_lines(work.must(SAFE_NVCC, *flags))
    assert work.must("./a.out").stdout == RIGHT


def test_a_removed_arch_is_repaired_and_runs(work):
    assert "[arch-removed]" in own_lines(work.must(SAFE_NVCC, "-arch=sm_20", EXAMPLE))
    assert work.must("./a.out").stdout == RIGHT


def test_a_hidden_gpu_is_no_target(work):
    assert "[auto-without-gpu]" in work.safe("archs", env={"CUDA_VISIBLE_DEVICES": ""}).stderr
    assert work.safe("archs", env={"CUDA_VISIBLE_DEVICES": "0"}).stderr == ""


@pytest.mark.parametrize("way", ["CUDA_HOME", "PYTORCH_NVCC"])
def test_the_pytorch_recipe(work, way):
    pytest.importorskip("torch")
    recipe = (ROOT / "docs/build-systems.md").read_text().partition("## PyTorch")[2]
    for name, text in re.findall(r"```\w+ file=(\S+)\n(.*?)```", recipe, re.DOTALL):
        work.write(name, text)
    commands = re.findall(r"^\$ (.*)", recipe, re.MULTILINE)
    if way == "PYTORCH_NVCC":
        commands = [re.sub(r"CUDA_HOME=\S+", f"PYTORCH_NVCC={SAFE_NVCC}", command) for command in commands]
    work.env["PATH"] = f"{SAFE_NVCC.parent}:{work.env['PATH']}"
    result = work.must(
        "bash", "-ec", "\n".join(commands), env={"TORCH_EXTENSIONS_DIR": work.path / "extensions"}
    )
    assert "[1.0, 4.0, 9.0]" in result.stdout and "arch-removed: 1 file" in result.stdout
