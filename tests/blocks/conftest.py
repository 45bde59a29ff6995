import dask
import pytest
from clusterfit._input import blocks


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that a few thousand rows are large data."""
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 2**13)
    with dask.config.set(scheduler="synchronous"):
        yield
