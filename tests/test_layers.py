"""Imports point up the list of layers, and each layer keeps to its job."""

import ast
import re
import sys

import numpy as np
import pytest
from support import ROOT, run

SOURCE = ROOT / "src/costspec"
LAYERS = [
    "language", "costs", "data", "sources", "evaluation", "policies", "inspection", "render", "api", "sklearn", "cli",
]  # fmt: skip
ANYWHERE = {"errors", "keywords", "__version__"}
FILES = {"os", "pathlib", "sys"}
FORBIDDEN = {
    "language": {"numpy", *FILES},
    "costs": {"os", "pathlib"},
    "data": {"io", *FILES},
    "evaluation": {"io", *FILES},
    "policies": {"io", *FILES},
    "inspection": {"io", *FILES},
    "render": {"numpy", "scipy"},
}
NOWHERE = {"pickle", "socket", "urllib", "http", "requests", "subprocess"}


def nodes_by_module(folder=SOURCE):
    modules = {module: list(ast.walk(ast.parse(module.read_text("utf-8")))) for module in folder.rglob("*.py")}
    assert modules
    return modules.items()


def test_every_package_is_a_layer_and_the_map_lists_them_in_order():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} == set(LAYERS)
    assert re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/code.md").read_text("utf-8"), re.MULTILINE) == LAYERS


@pytest.mark.parametrize("layer", LAYERS)
def test_layer(layer):
    allowed = ANYWHERE | set(LAYERS[: LAYERS.index(layer) + 1])
    if layer in ("evaluation", "policies", "inspection", "render"):
        allowed.remove("sources")
    for module, nodes in nodes_by_module(SOURCE / layer):
        imports = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        imports += [
            f"{node.module}.{alias.name}" for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names
        ]
        assert {name.split(".")[1] for name in imports if name.startswith("costspec.")} <= allowed, module
        forbidden = NOWHERE | FORBIDDEN.get(layer, set()) | ({"click"} if layer != "cli" else set())
        assert not forbidden & {name.split(".")[0] for name in imports}, module
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        assert layer == "cli" or not names & {"print", "exit", "SystemExit", "open"}, module


def test_only_the_command_line_spells_a_flag():
    whole_commands = {"rasa.py": "--successes", "lock.py": "--force", "edits.py": "--fix"}
    for module, nodes in nodes_by_module():
        if module.parent.name != "cli":
            texts = " ".join(node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) is str)
            assert set(re.findall(r"(?<![\w-])--[a-z]+", texts)) <= {whole_commands.get(module.name)}, module


def test_only_a_methods_own_module_knows_its_name():
    for module, nodes in nodes_by_module():
        texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
        assert "expected-cost" not in texts or module.name == "expected.py", module


def test_every_public_name_has_a_docstring():
    def undocumented(body):
        for node in body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
                if not ast.get_docstring(node) and "overload" not in map(ast.unparse, node.decorator_list):
                    yield node.name
                if isinstance(node, ast.ClassDef):
                    yield from undocumented(node.body)

    for module, (tree, *_) in nodes_by_module():
        assert ast.get_docstring(tree), module
        assert not list(undocumented(tree.body)), module


def test_rendering_draws_nothing(monkeypatch):
    callers = []
    make_generator = np.random.default_rng

    def watched(*arguments):
        frame = sys._getframe()
        while frame := frame.f_back:
            callers.append(frame.f_globals["__name__"])
        return make_generator(*arguments)

    monkeypatch.setattr(np.random, "default_rng", watched)
    systems = ("cost.yaml", "p.csv", "p.csv@0.5", "p.csv@best")
    for format in ("text", "json"):
        run("compare", *systems, "--gate", "--r", 5, "--by", "truth", "--all", "--format", format)
        run("tune", "cost.yaml", "--validation", "p.csv", "--threshold", 0.5, "--format", format)
    run("report", *systems, "-o", "r.html")
    assert "costspec.evaluation.intervals" in callers
    assert not [name for name in callers if name.startswith("costspec.render")]
