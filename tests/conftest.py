import pytest
from harness import KERNEL, Workspace


@pytest.fixture
def work(tmp_path):
    """A workspace that holds one small kernel, k.cu."""
    workspace = Workspace(tmp_path)
    workspace.write("k.cu", KERNEL)
    return workspace
