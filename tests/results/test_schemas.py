"""The saved schemas are complete, documented, and independent of the classes that declare them."""

import dataclasses
import re
import subprocess
import sys
from pathlib import Path

import clusterfit as cf
import clusterfit._methods
import pytest
from clusterfit._results import pickles, saved_as, schema

PAGE = (Path(__file__).parents[2] / "docs/file-format.md").read_text("utf-8")
SOURCE = "".join(path.read_text("utf-8") for path in Path(cf.__file__).parent.rglob("*.py"))
DECLARED = sorted(re.findall(r'@saved_as\(\s*"(\w+)"', SOURCE))


def test_loading_knows_every_schema_in_a_fresh_process():
    code = "import clusterfit as cf; cf.load; print(*sorted(cf._results.schema.SCHEMAS))"
    known = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert known.split() == DECLARED, "_methods.py must import each module that declares a schema"


@pytest.mark.parametrize("tag", DECLARED)
def test_the_manual_lists_each_saved_field(tag):
    row = "".join(re.findall(rf"(?m)^\| `{tag}` \|(.*)", PAGE))
    fields = schema.SCHEMAS[tag].attributes
    assert [name for name in fields if f"`{name}`" not in row] == [], "see docs/file-format.md"
    assert [name for name in fields if name.startswith("_")] == []


@pytest.mark.parametrize("name", [name for name in cf.__all__ if name[0].isupper()])
def test_each_result_has_a_schema_with_all_its_fields(name):
    kind = getattr(cf, name)
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    if fields:
        found = schema.schema_of(kind)
        assert found.kind is kind
        public = {field.name for field in fields if field.name[0] != "_"}
        assert public <= set(found.attributes)
    else:
        assert name in ("Result", "Step")


def test_a_class_can_be_renamed_rearranged_and_extended(monkeypatch):
    def declare(kind, *fields, **renamed):
        monkeypatch.setattr(schema, "SCHEMAS", {})
        return saved_as("range", *fields, **renamed)(kind)

    @dataclasses.dataclass
    class Before:
        low: int
        _high: int

    @dataclasses.dataclass
    class After:
        ends: tuple
        unit: str

        @classmethod
        def _from_saved(cls, low, high, unit="none"):
            return cls((low, high), unit)

    declare(Before, "low", high="_high")
    state = pickles.state_of(Before(1, 5))
    assert state == {"version": 3, "fields": {"low": 1, "high": 5}}
    declare(After, "low high unit")
    pickles.restore(restored := After.__new__(After), state)
    assert restored == After((1, 5), "none")
