"""What the tests of `inspect` share."""

import json
from collections import Counter

from harness import ROOT

CORPUS = ROOT / "tests/fuzz/corpus"


def inspect(work, *arguments, target="none", status=None):
    result = work.safe("inspect", "--json", f"--target={target}", *arguments)
    assert result.returncode in ((0, 1) if status is None else (status,)), result.stderr
    return json.loads(result.stdout)


def inspect_one(work, *arguments, **options):
    (file,) = inspect(work, *arguments, **options)["files"]
    return file


def image_counts(images):
    return Counter({(image["kind"], image["arch"]): image["count"] for image in images})


def verdicts(file):
    return {target["target"]: (target["verdict"], target["error"]) for target in file["targets"]}
