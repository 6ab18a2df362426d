"""What a user gets from a built package, and compiling in the places where they run it."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib.metadata import distributions, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PACKAGES = {"gridworld_env": "gridworld_env", "agents": "gridworld_agents"}
FOLDERS = [*PACKAGES, "benchmarks", "docs", "examples", "tests"]
FILES = ["CHANGELOG.md", "LICENSE", "MANIFEST.in", "README.md", "pyproject.toml"]
DOUBLING = "from gridworld_env.jit import kernel\n@kernel\ndef double(x): return 2 * x\n"


def python(*arguments, cwd, **variables):
    """What a new interpreter prints."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=cwd, env=environment, encoding="utf-8").strip()


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of the project with its sdist in `dist`, and the wheel that was built from that."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in FOLDERS:
        shutil.copytree(
            ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__", ".*")
        )
    for name in FILES:
        shutil.copy(ROOT / name, copy)
    python("-m", "build", "--no-isolation", cwd=copy)
    return copy


@pytest.fixture(scope="module")
def installed(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with zipfile.ZipFile(*checkout.glob("dist/*.whl")) as wheel:
        wheel.extractall(folder)
    return folder


def test_the_wheel_holds_two_whole_typed_packages_and_nothing_else(checkout, installed):
    shipped = {name for name in files_in(installed) if ".dist-info/" not in name}
    assert shipped == {
        f"{package}/{name}"
        for folder, package in PACKAGES.items()
        for name in files_in(checkout / folder)
    }
    assert {f"{package}/py.typed" for package in PACKAGES.values()} <= shipped


def test_the_sdist_holds_all_that_the_tests_need(checkout):
    with tarfile.open(*checkout.glob("dist/*.tar.gz")) as sdist:
        shipped = {name.partition("/")[2] for name in sdist.getnames()}
    needed = {f"{folder}/{name}" for folder in FOLDERS for name in files_in(checkout / folder)}
    assert needed.union(FILES) - shipped == set()


def test_the_wheel_imports_without_any_extra(installed, tmp_path):
    script = """
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys(["dask", "distributed", "pygame", "stable_baselines3", "torch"]))
import gridworld_agents, gridworld_env
for package in gridworld_agents, gridworld_env:
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    print(*package.__path__)
"""
    homes = python("-B", "-c", script, cwd=tmp_path, PYTHONPATH=installed).splitlines()
    assert [Path(home).parent for home in homes] == [installed, installed]


def test_the_dependencies_are_what_the_source_imports():
    source = "\n".join(
        path.read_text(encoding="utf-8")
        for folder in PACKAGES
        for path in (ROOT / folder).rglob("*.py")
    )
    imported = set(re.findall(r"^ *(?:import|from(?= \S+ import )) (\w+)", source, re.M))
    providers = packages_distributions()
    needed = {
        providers[module][0].lower().replace("_", "-")
        for module in imported - sys.stdlib_module_names - set(PACKAGES.values())
    }
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    declared = project["dependencies"] + extras["lab"] + extras["play"] + extras["sb3"]
    assert needed == {requirement.partition(">=")[0] for requirement in declared}


@pytest.mark.parametrize(
    ("name", "version"),
    [("numba", "0.62.1"), ("numba", "0.65.1"), ("ipython", "7.34.0")],
    ids=["Intel Macs", "Colab's PyTensor", "Colab"],
)
def test_it_accepts_the_versions_that_people_must_have(installed, name, version):
    (package,) = distributions(path=[str(installed)])
    (wanted,) = (each for each in map(Requirement, package.requires) if each.name == name)
    assert version in wanted.specifier


def test_compiling_writes_to_the_users_cache_and_not_into_the_package(installed, tmp_path):
    """Pip would leave such files behind, and their folder would hide an editable install."""
    script = """
import gridworld_agents as ga, gridworld_env, gymnasium as gym, pathlib, platformdirs
platformdirs.user_cache_path = lambda name, *_: pathlib.Path("caches", name)
ga.QLearning("4x3", engine="compiled").learn(10)
gym.make_vec("GridWorld-4x3-v0", 2).reset()
print(ga.__file__)
"""
    before = files_in(installed)
    home = python("-B", "-c", script, cwd=tmp_path, PYTHONPATH=installed, NUMBA_CACHE_DIR="")
    assert Path(home).is_relative_to(installed)
    assert files_in(installed) == before
    assert len(list(tmp_path.glob("caches/gridworld/*.nbc"))) >= 2


def test_kernels_compile_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "doubling.py").write_text(DOUBLING)
    # A file in the way stops a folder from being made even by root, who ignores permissions.
    (blocked := tmp_path / "blocked").touch()
    script = "from doubling import double; print(double(21), len(double.dispatcher.signatures))"
    assert python("-c", script, cwd=tmp_path, NUMBA_CACHE_DIR=blocked) == "42 1"


def test_a_module_imported_under_two_names_has_a_cache_for_each(tmp_path, monkeypatch):
    # So it is with `agents` inside the checkout, which is `gridworld_agents` everywhere else.
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    (folder := tmp_path / "folder").mkdir()
    (folder / "doubling.py").write_text(DOUBLING)
    script = "from {} import double; print(double(21), len(double.dispatcher.stats.cache_hits))"
    assert python("-c", script.format("folder.doubling"), cwd=tmp_path) == "42 0"
    assert python("-c", script.format("doubling"), cwd=folder) == "42 0"
    assert python("-c", script.format("doubling"), cwd=folder) == "42 1"


def test_compiled_training_gives_no_warning_meant_for_users(tmp_path):
    script = "import gridworld_agents as ga; ga.QLearning('4x3', engine='compiled').learn(100)"
    shown = ["-Werror", "-Wignore::DeprecationWarning", "-Wignore::PendingDeprecationWarning"]
    python(*shown, "-c", script, cwd=tmp_path, NUMBA_CACHE_DIR=tmp_path)
    assert list(tmp_path.rglob("*.nbc"))  # The cache was empty, so it really compiled.
