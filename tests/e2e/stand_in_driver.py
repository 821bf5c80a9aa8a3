"""The stand-in libcuda and NVML; tests/stand_ins/README.md lists their settings."""

import json
import os

from harness import BUILD

CUDA = BUILD / "tests/stand_ins/cuda"
NVML = BUILD / "tests/stand_ins/nvml"


def machine(*folders, **settings):
    """An environment. A setting in lower case is the stand-ins', and any other is a variable as it stands."""
    variables = {
        f"STAND_IN_{key.upper()}" if key.islower() else key: value for key, value in settings.items()
    }
    return {"LD_LIBRARY_PATH": os.pathsep.join(map(str, folders or (CUDA, NVML)))} | variables


def copy_of_libcuda(work, name):
    """Returns its folder, in which it is also libcuda.so.1."""
    path = work.write(name, (CUDA / "libcuda.so.1").read_bytes())
    if path.name != "libcuda.so.1":
        path.with_name("libcuda.so.1").symlink_to(path.name)
    return path.parent


class Report(dict):
    """The JSON of `smoke` or `doctor`."""

    def __init__(self, result):
        assert result.returncode in (0, 1), result.stderr
        super().__init__(json.loads(result.stdout))
        self.status = result.returncode
        self.codes = [finding["code"] for finding in self["findings"]]
        self.text = "\n".join(f"{finding['message']}\n{finding['fix']}" for finding in self["findings"])
