# Only modules that are imported at the top level are built into the component.
import ast
import json
from collections.abc import Iterator

import wit_world
from wit_world.imports.host import Change, Kind, Request

MANIFEST = {
    "name": "swallowed-errors",
    "version": "0.1.0",
    "description": "Finds Python handlers that catch everything and do nothing",
    "traits": ["per-file"],
    "settings": {
        "type": "object",
        "additionalProperties": False,
        "properties": {
            "exceptions": {
                "description": "More exceptions that may not be swallowed.",
                "type": "array",
                "items": {"type": "string"},
            },
        },
    },
}


class WitWorld(wit_world.WitWorld):
    def describe(self) -> str:
        return json.dumps(MANIFEST)

    def run(self, request: Request) -> None:
        settings = json.loads(request.settings())
        broad = {"BaseException", "Exception", *settings.get("exceptions", [])}
        for change in request.changes():
            file = change.after()
            if file and file.kind() == Kind.REGULAR and file.path().endswith(".py"):
                check(change, file.read(), broad)


def check(change: Change, source: bytes, broad: set[str]) -> None:
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        change.report(error.lineno, "syntax", error.msg).allow_skip()
        return
    touched = set(touched_lines(change))
    for node in ast.walk(tree):
        if not isinstance(node, ast.ExceptHandler) or not all(map(is_idle, node.body)):
            continue
        lines = range(node.lineno, node.body[-1].lineno + 1)
        swallowed = sorted(caught(node) & broad)
        if swallowed and touched.intersection(lines):
            message = f"{swallowed[0]} is caught and ignored"
            finding = change.report(node.lineno, "swallowed", message)
            finding.set_advice("Catch only what you expect, or log it.")
            finding.allow_skip()


def touched_lines(change: Change) -> Iterator[int]:
    """The new lines, and the line above each removal."""
    for hunk in change.hunks(0):
        yield from range(hunk.new_start, hunk.new_start + max(hunk.new_lines, 1))


def caught(handler: ast.ExceptHandler) -> set[str]:
    if handler.type is None:
        return {"BaseException"}
    return {node.id for node in ast.walk(handler.type) if isinstance(node, ast.Name)}


def is_idle(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    return isinstance(statement, ast.Pass | ast.Continue)
