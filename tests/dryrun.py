"""Reads what nvcc says it would build."""

import re

KINDS = {"elf": "sass", "ptx": "ptx", "nvvm": "lto"}


def images_in(listing):
    """Of the first fat binary in the output of --dryrun or -v."""
    line = next(line for line in listing.splitlines() if line.startswith("#$ fatbinary"))
    return {f"{KINDS[kind]}:{arch}" for kind, arch in re.findall(r"kind=(\w+),sm=(\w+)", line)}


def arch_macros_in(listing):
    return set(re.findall(r"__CUDA_ARCH(?:_LIST)?__=[\d,]+", listing))
