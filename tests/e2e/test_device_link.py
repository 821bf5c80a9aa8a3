"""The wrapper's warning about a device link, beside what the link really produced."""

import pytest
from harness import Workspace, own_lines, real_nvcc
from inspecting import inspect_one, verdicts

SASS_80 = ["-gencode", "arch=compute_80,code=sm_80"]
SASS_90 = ["-gencode", "arch=compute_90,code=sm_90"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """main.o for sm_80 and sm_90, and lib/libk.a, whose member has only sm_80."""
    work = Workspace(tmp_path_factory.mktemp("link"))
    work.write("main.cu", "__global__ void own() {}\nvoid go();\nint main() { own<<<1, 1>>>(); go(); }\n")
    work.write("stale.cu", "__global__ void scale(float*) {}\nvoid go() { scale<<<1, 1>>>(nullptr); }\n")
    work.must(real_nvcc("12.9"), "-dc", "-arch=sm_80", "main.cu")
    work.must(real_nvcc("12.9"), "-dc", *SASS_80, "stale.cu")
    (work.path / "lib").mkdir()
    work.must("ar", "rcs", "lib/libk.a", "stale.o")
    return work


def link_findings(work, *arguments):
    report = work.check(*arguments, toolkit=real_nvcc("12.9"))
    return [finding["message"] for finding in report["findings"] if finding["code"] == "link-drops-kernels"]


@pytest.mark.parametrize("library", [["lib/libk.a"], ["-Lnowhere", "-Llib", "-lk"]])
def test_a_dropped_member_is_named_by_the_wrapper_and_by_inspect(built, library):
    result = built.wrap(real_nvcc("12.9"), *SASS_80, *SASS_90, "main.o", *library, "-o", "program")
    assert result.returncode == 0
    assert "for sm_90: lib/libk.a(stale.o) has only sm_80 (scale(float*))" in own_lines(result)

    file = inspect_one(built, "program", target="A100,H100", status=1)
    assert verdicts(file) == {"sm_80": ("native", None), "sm_90": ("partial", 500)}
    assert [missing["kernels"] for missing in file["targets"][1]["missing"]] == [["scale(float*)"]]


def test_the_output_of_a_device_link_shows_what_it_dropped(built):
    built.must(real_nvcc("12.9"), "-dlink", *SASS_80, *SASS_90, "main.o", "lib/libk.a", "-o", "link.o")
    assert verdicts(inspect_one(built, "link.o", target="A100,H100"))["sm_90"] == ("partial", 500)


def test_a_sound_link_is_silent(built):
    result = built.wrap(real_nvcc("12.9"), "-arch=sm_86", "main.o", "-Llib", "-lk", "-o", "sound")
    assert (result.returncode, result.stderr) == (0, "")


def test_only_what_the_link_will_use_is_read(built):
    archive = (built.path / "lib/libk.a").read_bytes()
    built.write("both/libk.a", archive)
    built.write("both/libk.so", "")
    built.write("cut/libk.a", archive[:2000])
    runtime = next(real_nvcc("12.9").parent.parent.rglob("libcudadevrt.a")).parent
    assert len(link_findings(built, *SASS_90, "main.o", "lib/libk.a", "-Llib", "-lk")) == 1
    assert link_findings(built, *SASS_90, "main.o", "-Lboth", "-lk") == []
    assert link_findings(built, *SASS_90, "main.o", "-Lboth", "-Xlinker", "-Bstatic", "-lk") != []
    assert link_findings(built, *SASS_90, "main.o", "cut/libk.a", "absent.o") == []
    assert link_findings(built, "-arch=sm_87", f"-L{runtime}", "-lcudadevrt", "host.o") == []
