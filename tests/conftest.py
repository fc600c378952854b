import os

# Before NumPy loads: with a worker on each core, further threads only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The docs' commands each start Python anew, and would compile the package every time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import pytest
from hypothesis import HealthCheck, settings
from support import SPEC, write, write_csv

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=2000)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Every test starts beside a small cost.yaml and p.csv."""
    monkeypatch.chdir(tmp_path)
    write("cost.yaml", SPEC)
    write_csv("p.csv")
