"""Joins the portal's ES modules into one script, since each file served would be a Lambda call.

Modules keep to two forms: `import { a, b } from "./file.js";`, and `export` before a declaration.
"""

import re
from graphlib import TopologicalSorter
from pathlib import Path

_IMPORT = re.compile(r'^import (\{[\w\s,]+}) from "(\.[\w./-]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|class|const) (\w+))", re.MULTILINE)


def join(folder: Path) -> str:
    """Every module under `folder`, each in a scope of its own and after those that it imports."""
    folder = folder.resolve()
    sources = {path: path.read_text(encoding="utf-8") for path in sorted(folder.rglob("*.js"))}
    imports = {
        path: [_target(path, found) for found in _IMPORT.finditer(source)]
        for path, source in sources.items()
    }
    order = TopologicalSorter(imports).static_order()
    return "const modules = {};\n" + "".join(_scoped(folder, one, sources[one]) for one in order)


def _target(importer: Path, statement: re.Match[str]) -> Path:
    return (importer.parent / statement[2]).resolve()


def _scoped(folder: Path, path: Path, source: str) -> str:
    def slot(module: Path) -> str:
        return f'modules["{module.relative_to(folder).as_posix()}"]'

    body = _IMPORT.sub(lambda found: f"const {found[1]} = {slot(_target(path, found))};", source)
    exports = ", ".join(_EXPORT.findall(body))
    return f"{{\n{_EXPORT.sub('', body)}{slot(path)} = {{ {exports} }};\n}}\n"
