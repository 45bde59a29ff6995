"""The import hook through which old pickles find the stand-ins of `version_1.py`."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _OldModules:
    """Python asks it last, so only about modules that do not exist."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != "clusterfit":
            return None
        stand_ins = importlib.import_module(".version_1", __package__).stand_ins(module)
        if stand_ins is None:
            return None
        return ModuleSpec(name, cls, loader_state=stand_ins, is_package=True)  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        assert module.__spec__ is not None
        vars(module).update(module.__spec__.loader_state)


def install() -> None:
    sys.meta_path.append(_OldModules)
