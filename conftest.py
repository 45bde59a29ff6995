"""Gives the examples in docstrings and in the manual their two imports, and a scratch folder."""

import clusterfit as cf
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _doctest_setting(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace.update(cf=cf, np=np)
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
