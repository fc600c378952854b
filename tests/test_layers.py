"""Imports point up the list of layers, and each layer keeps to its job."""

import ast

import pytest
from support import ROOT

LAYERS = ["errors", "keywords", "language", "costs", "data", "sources", "evaluation", "render", "api", "cli"]
FORBIDDEN = {
    "language": {"numpy", "os", "pathlib", "sys"},
    "costs": {"os", "pathlib"},
    "evaluation": {"os", "pathlib", "sys", "io"},
    "render": {"numpy", "scipy"},
}
NOWHERE = {"pickle", "socket", "urllib", "http", "requests", "subprocess"}


@pytest.mark.parametrize("layer", LAYERS[2:])
def test_layer(layer):
    modules = list((ROOT / "src/costspec" / layer).rglob("*.py"))
    assert modules
    for module in modules:
        nodes = list(ast.walk(ast.parse(module.read_text("utf-8"))))
        imports = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        imports += [
            f"{node.module}.{alias.name}" for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names
        ]
        own = {name.split(".")[1] for name in imports if name.startswith("costspec.")} - {"__version__"}
        assert own <= set(LAYERS[: LAYERS.index(layer) + 1]), module
        forbidden = NOWHERE | FORBIDDEN.get(layer, set()) | ({"click"} if layer != "cli" else set())
        assert not forbidden & {name.split(".")[0] for name in imports}, module
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        assert layer == "cli" or not names & {"print", "exit", "SystemExit", "open"}, module
