"""Seeded random command lines, judged by real toolkits."""

import os
import random

import pytest
from dryrun import arch_macros_in, images_in
from harness import host_flags, real_nvcc

ROUNDS = int(os.environ.get("TEST_ROUNDS", "40"))
PLAIN = [20, 35, 50, 52, 61, 70, 75, 80, 86, 89, 90, 100, 101, 120]
TARGETS = ["none", "none", "T4", "A100", "H100", "RTX 5090", "T4,H100"]
NOISE = [
    ["-O3"],
    ["-DA=1,B=2"],
    ["-I", "-arch=sm_11"],
    ["-Xcompiler", "-fPIC"],
    ["-Xptxas", "-arch-ish"],
    ["-lineinfo"],
    ["-rdc=true"],
    ["-std=c++17"],
    ["-Xcudafe", "-gencode"],
]


def arch_option(rng):
    low, high = sorted(rng.choices(PLAIN, k=2))
    return rng.choice(
        [
            [f"-arch=sm_{low}"],
            ["--gpu-architecture", f"compute_{high}"],
            ["-gencode", f"arch=compute_{low},code=sm_{low}"],
            ["-gencode", f"arch=compute_{high},code=sm_{high}"],
            ["-gencode", f"code=sm_{high},arch=compute_{low}"],
            [f"-gencode=arch=compute_{low},code=compute_{low}"],
            [f"--generate-code=arch=compute_{high},code=[compute_{high},sm_{high}]"],
            ["-gencode", f'arch=compute_{low},code="sm_{low},compute_{low}"'],
            [f"-arch={high // 10}.{high % 10}"],
            [rng.choice(["-arch=auto", "-arch=all-major", "-arch=sm_90a", "-arch=sm_100f", "-arch=sm_91"])],
        ]
    )


def generate(rng, work):
    """Spreads options over the arguments, an options file and the flags variables."""
    options = [arch_option(rng) for _ in range(rng.randint(0, 3))] + rng.sample(NOISE, rng.randint(0, 3))
    rng.shuffle(options)
    places = {"arguments": [], "file": [], "NVCC_PREPEND_FLAGS": [], "NVCC_APPEND_FLAGS": []}
    for option in options:
        places[rng.choices(list(places), [5, 2, 1, 1])[0]] += option
    work.write("flags.rsp", rng.choice([" ", "\n", "\r\n"]).join(places.pop("file")))
    arguments = [*places.pop("arguments"), "-optf", "flags.rsp", rng.choice(["-c", "-fatbin"]), "k.cu"]
    return arguments, {name: " ".join(words) for name, words in places.items()}


@pytest.mark.parametrize("version", ["11.8", "12.4", "12.9", "13.2"])
def test_predictions_and_repairs_agree_with_nvcc(work, version):
    nvcc = real_nvcc(version)
    rng = random.Random(version)
    seen = {"accepted": 0, "repaired": 0}
    for _ in range(ROUNDS):
        arguments, env = generate(rng, work)
        arguments += host_flags(version)
        settings = {"toolkit": nvcc, "target": rng.choice(TARGETS), "driver": rng.choice(["580", "595"])}
        story = f"{arguments} {env} {settings} {(work.path / 'flags.rsp').read_text()!r}"
        truth = work.run(nvcc, "--dryrun", *arguments, env=env)
        if truth.returncode == 0:
            seen["accepted"] += 1
            plan = work.check(*arguments, env=env, toolkit=nvcc, mode="off")
            assert set(plan["images"]) == images_in(truth.stderr), story

        plan = work.check(*arguments, env=env, **settings)
        if any(finding["severity"] == "error" for finding in plan["findings"]):
            assert truth.returncode != 0, story
            continue
        env |= dict.fromkeys(plan["unset"])
        repaired = work.run(nvcc, "--dryrun", *plan["command"], env=env)
        if repaired.returncode != 0:
            # The one clash that the generator can write and that has no single meaning.
            assert truth.returncode != 0 and "family" in repaired.stderr.lower(), (
                f"{story}\n{repaired.stderr}"
            )
            continue
        seen["repaired"] += truth.returncode != 0
        assert set(plan["images"]) == images_in(repaired.stderr), story
        assert work.check(*plan["command"], env=env, **settings)["command"] == plan["command"], story
        if truth.returncode == 0 and "auto" not in story:
            assert images_in(truth.stderr) <= images_in(repaired.stderr), story
            assert arch_macros_in(truth.stderr) == arch_macros_in(repaired.stderr), story
    assert min(seen.values()) >= ROUNDS // 10, seen
