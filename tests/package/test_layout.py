"""What keeps the code easy to extend, and its public names explained."""

import ast
import dataclasses
import graphlib
import inspect
import re
from pathlib import Path

import clusterfit as cf
import pytest

PACKAGE, CRATE = Path(cf.__file__).parent, Path(__file__).parents[2] / "src"
TREES = {path: ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}


def python_imports(path):
    for node in ast.walk(TREES[path]):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for name in node.names:
                inner = [base / f"{name.name}.py", base / name.name / "__init__.py"]
                files = [*inner, base.with_suffix(".py"), base / "__init__.py"]
                yield next((file for file in files if file in TREES), base)


def rust_file(folder, names):
    """The file that a path leads to, and the first name after it."""
    found = None
    for name in names:
        options = [
            file for file in (folder / f"{name}.rs", folder / name / "mod.rs") if file.exists()
        ]
        if not options:
            return found, name
        found, folder = options[0], folder / name
    return found, None


def rust_imports(path):
    """Follows `use` lines. A name that the crate's root passes on counts where it is defined."""
    code = path.read_text("utf-8").split("#[cfg(test)]")[0]
    folder = path.parent if path.name == "mod.rs" else path.with_suffix("")
    for start, middle, ends in re.findall(
        r"use (crate|super|self)((?:::\w+)*)(?:::\{(.*?)\})?;", code, re.DOTALL
    ):
        base = {"crate": CRATE, "super": folder.parent, "self": folder}[start]
        for end in ends.split(","):
            file, name = rust_file(base, re.findall(r"\w+", f"{middle} {end}"))
            if file is None and name:
                file = base / "mod.rs" if start == "super" else DEFINED.get(name)
            if file not in (None, path):
                yield file


DEFINED = {
    name: path
    for path in CRATE.rglob("*.rs")
    if "python" not in path.relative_to(CRATE).parts
    for name in re.findall(
        r"^ *pub (?:struct|enum|trait|type) (\w+)", path.read_text("utf-8"), re.MULTILINE
    )
}


@pytest.mark.parametrize(
    ("files", "imports"),
    [(TREES, python_imports), (sorted(CRATE.rglob("*.rs")), rust_imports)],
    ids=["Python", "Rust"],
)
def test_no_files_import_each_other_in_a_circle(files, imports):
    graph = {path: set(imports(path)) - {path} for path in files}
    assert sum(map(len, graph.values())) > len(graph)
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= set(graph)


def test_one_module_imports_the_extension():
    assert [path.name for path in TREES if PACKAGE / "_clusterfit" in python_imports(path)] == [
        "_core.py"
    ]


@pytest.mark.parametrize(("name", "owners"), [("precomputed", ["precomputed.py"]), ("gower", [])])
def test_no_other_file_asks_for_a_kind_by_name(name, owners):
    def names_it(tree):
        return any(isinstance(node, ast.Constant) and node.value == name for node in ast.walk(tree))

    # A migration cannot ask today's classes what a metric is, and the plot talks to scikit-learn.
    current = [path for path in TREES if not {"migrations", "_views.py"} & set(path.parts)]
    assert [path.name for path in current if names_it(TREES[path])] == owners


@pytest.mark.parametrize("name", cf.__all__)
def test_help_explains_each_parameter_and_field(name):
    public = getattr(cf, name)
    if dataclasses.is_dataclass(public):
        parts = [field.name for field in dataclasses.fields(public)]
    else:
        parts = getattr(public, "_fields", None) or inspect.signature(public).parameters
    headings = " ".join(re.findall(r"^\S.*(?=\n    \S)", inspect.getdoc(public), re.MULTILINE))
    assert [
        part for part in parts if part[0] != "_" and not re.search(rf"\b{part}\b", headings)
    ] == []
    assert "numpy._typing" not in str(inspect.signature(public))
