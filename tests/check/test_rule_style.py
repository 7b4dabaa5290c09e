"""A rule is a plain function over facts."""

import ast
import inspect

import pytest

from archpp.ascend.platform import Ascend
from archpp.check.registry import all_rules

RULES = all_rules(Ascend())
MODULES = sorted({inspect.getmodule(rule.check) for rule in RULES.values()}, key=lambda each: each.__name__)


@pytest.mark.parametrize("module", MODULES, ids=lambda each: each.__name__)
def test_no_rule_searches_text_or_reaches_the_session(module):
    nodes = list(ast.walk(ast.parse(inspect.getsource(module))))
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert attributes & {"session", "workspace", "code"} == set()
    assert "re" not in imported
