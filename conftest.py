"""Gives the examples in docstrings their two imports."""

import os

import clusterfit as cf
import numpy as np
import pytest

os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(autouse=True)
def _doctest_names(doctest_namespace):
    doctest_namespace.update(cf=cf, np=np)
