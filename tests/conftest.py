import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded, so a run repeats. CLUSTERFIT_EXAMPLES multiplies the examples for a deeper search.
settings.register_profile(
    "seeded",
    max_examples=60 * int(os.environ.get("CLUSTERFIT_EXAMPLES", "1")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside_data():
    folder = os.environ.get("CLUSTERFIT_DATA")
    if not folder:
        pytest.skip("needs outside data: set CLUSTERFIT_DATA to its folder")
    return Path(folder)
