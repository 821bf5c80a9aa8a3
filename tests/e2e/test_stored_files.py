"""What users stored with an earlier release still opens."""

import shutil

import pytest
from harness import ROOT, SAFE_NVCC


@pytest.fixture
def stored(work):
    shutil.copytree(ROOT / "tests/stored/1", work.path, dirs_exist_ok=True)
    return work


def test_config_and_rules(stored):
    assert stored.must(SAFE_NVCC, "archs", "--format=cmake").stdout == "86-real;90\n"


def test_log(stored):
    report = stored.must(SAFE_NVCC, "report", "findings.log").stdout
    assert "arch-removed: 1 file" in report and "a b.cu:7: big" in report


def test_shim(stored):
    (stored.path / "safe-nvcc.toml").unlink()
    stored.stand_in_nvcc("13.2")
    (stored.path / "shim/bin").mkdir()
    (stored.path / "shim/bin/nvcc").symlink_to(SAFE_NVCC)
    stored.must("shim/bin/nvcc", "-arch=auto", "-ptx", "k.cu")
    assert stored.calls() == [["-arch=sm_86", "-ptx", "k.cu"]]
