"""The code in the README, the manual and the examples runs."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import clusterfit as cf
import h5py
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from cases import blobs

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
#: The commit of each release whose manual must still run.
RELEASES = {"0.2.0": "09806d0"}
#: The files that snippets read, and their names in the outside data.
OUTSIDE_FILES = {
    "hits.pridb": "ae_hits.pridb",
    "ae_hits.csv": "ae_hits.csv",
    "crack_strain.txt": "crack_strain.txt",
    "notch_stress.vtk": "notch_stress.vtk",
}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def without_runners_up(printed):
    """So that a promised "k=3" must be the winner's."""
    return re.sub(r"(?m)^ *runner-up .*$", "", printed)


def snippets(pages):
    for name, text in pages.items():
        for number, code in enumerate(re.findall(r"```python\n(.*?)```", text, re.DOTALL)):
            yield pytest.param(code, id=f"{name}-{number}")


def released_files(*paths):
    """Their texts in each release. Without git's history there are none, and the tests skip."""

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True).stdout.decode()

    return {
        f"{release}/{name}": git("show", f"{commit}:{name}")
        for release, commit in (RELEASES if shutil.which("git") else {}).items()
        for name in git("ls-tree", "-r", "--name-only", commit, *paths).split()
        if name.endswith((".md", ".py"))
    }


def run_snippet(code, request):
    for name, source in OUTSIDE_FILES.items():
        if f'"{name}"' in code:
            shutil.copyfile(request.getfixturevalue("outside_data") / source, name)
    with h5py.File("part.h5", "w") as file:
        file["strain"] = blobs(8 * 9 * 10, 6, 5)[0].reshape(8, 9, 10, 6)
        file["solid"] = np.arange(720).reshape(8, 9, 10) % 7 > 0
    exec(code, {"__name__": "snippet"})


@pytest.mark.parametrize("code", list(snippets(released_files("README.md", "docs"))))
def test_each_snippet_of_a_released_manual_still_runs(code, request, capsys):
    run_snippet(code, request)
    assert capsys.readouterr().out or list(Path().glob("*.png"))


@pytest.mark.parametrize(
    "code", list(snippets({page.name: page.read_text("utf-8") for page in PAGES}))
)
def test_each_snippet_runs_alone_and_prints_what_it_says(code, request, capsys):
    run_snippet(code, request)
    printed = without_runners_up(capsys.readouterr().out)
    assert printed or list(Path().glob("*.png"))
    for promised in re.findall(r"print\(.*\)  # (.*)", code):
        assert re.search(rf"{re.escape(promised)}(?!\d)", printed)


def test_the_reference_names_everything_public():
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in cf.__all__ if not re.search(rf"\b{name}\b", text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("wine.py", "k=3"),
        ("choosing.py", "Curved, in noise: hdbscan(X, 15) scores 1.00"),
        ("acoustic_emission.py table.csv a b c --plot vote.png", "k=3"),
        ("pattern_summary.py --count 300 --plot path.png", "patterns=300"),
        ("strain_zones.py", "grid=(512, 512)"),
        ("strain_zones.py grid.txt --strains 2 3 --zones 2 3 4", "n_zones=3"),
        ("strain_zones.py grid.txt --displacements 2 3", "grid=(10, 12)"),
    ],
)
@pytest.mark.parametrize("release", ["today", *RELEASES])
def test_examples(command, printed, release, monkeypatch, capsys):
    name = f"examples/{command.split()[0]}"
    script = ROOT / name
    if release in RELEASES:
        text = released_files(name).get(f"{release}/{name}") or pytest.skip("needs git's history")
        (script := Path("released.py")).write_text(text, "utf-8")
    X, _ = blobs(120, 3)
    pd.DataFrame(X, columns=list("abc")).to_csv("table.csv")
    np.savetxt("grid.txt", np.column_stack([np.arange(120) % 12, np.arange(120) // 12, X]))
    monkeypatch.setattr(sys, "argv", command.split())
    runpy.run_path(str(script), run_name="__main__")
    assert printed in without_runners_up(capsys.readouterr().out)


@pytest.mark.parametrize("separator", [";", "\t"])
@pytest.mark.parametrize(
    "command",
    ["acoustic_emission.py table.txt a b", "strain_zones.py table.txt --skip-rows 1 --strains 2 3"],
)
def test_examples_take_a_separator_and_say_when_they_need_one(
    command, separator, monkeypatch, capsys
):
    table = pd.DataFrame(blobs(120, 4)[0], columns=[" a ", "b  ", "c", "d"])
    table.to_csv("table.txt", sep=separator, index=False)

    def run(*options):
        monkeypatch.setattr(sys, "argv", [*command.split(), *options])
        runpy.run_path(str(ROOT / "examples" / sys.argv[0]), run_name="__main__")

    with pytest.raises(SystemExit):
        run("--separator", ",")
    assert "--separator" in capsys.readouterr().err
    run("--separator", separator.replace("\t", r"\t"))
    assert "Result(" in capsys.readouterr().out


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_the_acoustic_example_finds_the_separator(separator, monkeypatch, capsys):
    names = ["energy, eu", "rise time, us", "peak, kHz"]
    pd.DataFrame(blobs(120, 3)[0], columns=names).to_csv("hits.txt", sep=separator, index=False)
    monkeypatch.setattr(sys, "argv", ["acoustic_emission.py", "hits.txt", *names])
    runpy.run_path(str(ROOT / "examples" / sys.argv[0]), run_name="__main__")
    assert "120 hits" in capsys.readouterr().out
