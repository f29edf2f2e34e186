"""The digest of a job's code, of which the engine makes its version. Where in doubt it covers more, since a stale result is worse than a repeated call."""

from __future__ import annotations

import ast
import hashlib
import os
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from ._job import Flow, Job, mark_of
from ._modules import beside, loaded, locate, names_of, source_of
from ._options import Controls

# Code that uses one of these may reach any function by its name, or load any file.
_REFLECTS = {"globals", "vars", "eval", "exec", "modules", "getmembers", "__dict__"}
_LOADS_FILES = {"spec_from_file_location", "SourceFileLoader", "run_path", "run_module"}
_IMPORTS = {"import_module", "__import__"}
_MAKE_DATA = {"dataclass", "TypedDict", "NamedTuple", "BaseModel"}
_MAKE_JOBS = {"per_record", "per_slice"}
# A batch that has begun cannot take up the two safeguards, so an edit of those must stop its line.
_LIMITS = set(Controls.__annotations__) - {"max_rejects", "keep"}


@dataclass
class Statement:
    """One at the top of a module."""

    text: str
    defines: str = ""
    """The one name that it defines, if it does nothing else."""
    is_inert: bool = False
    """It has no decorator and no call. Any other is left out only if it has made a job or a flow."""
    uses: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    loads_any: bool = False


def _tokens(tree: ast.AST) -> Iterator[str]:
    """Spell a tree without the empty fields and texts, in which versions of Python differ."""
    left: list[object] = [tree]
    while left:
        match node := left.pop():
            case ast.Constant(value=value):
                yield f"{type(value).__name__} {hex(value) if isinstance(value, int) else ascii(value)}"
            case ast.JoinedStr(values=values):
                yield "f"
                left.append([part for part in values if not isinstance(part, ast.Constant) or part.value])
            case ast.AST():
                fields = [(name, value) for name, value in sorted(ast.iter_fields(node)) if value not in (None, []) and name != "ctx"]
                yield " ".join([type(node).__name__, *(name for name, _ in fields)])
                left.extend(value for _, value in fields)
            case list():
                yield f"list {len(node)}"
                left.extend(node)
            case _:
                yield ascii(node)


def _name(node: ast.AST) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name) | ast.Constant(value=str(name)):
            return name
    return ""


def _calls(tree: ast.AST) -> int:
    return sum(isinstance(node, ast.Call) for node in ast.walk(tree))


def _without_controls(decorator: ast.expr) -> ast.expr:
    """Drop a job's limits, such as its rate. They change no result, so raising one must not pay for every record again."""
    if not isinstance(decorator, ast.Call) or _name(decorator.func) not in _MAKE_JOBS:
        return decorator
    others = [one for one in decorator.keywords if one.arg not in _LIMITS]
    return ast.Call(decorator.func, decorator.args, others) if decorator.args or others else decorator.func


def _read(top: ast.stmt) -> Statement:
    if isinstance(top, ast.FunctionDef | ast.AsyncFunctionDef):
        top.decorator_list = [_without_controls(one) for one in top.decorator_list]
    found = Statement("\n".join(_tokens(top)))
    match top:
        case ast.FunctionDef(name=name, decorator_list=[_]) | ast.AsyncFunctionDef(name=name, decorator_list=[_]):
            found.defines = name  # a further decorator may have handed it to other code
        case ast.FunctionDef(name=name, decorator_list=[], args=arguments) | ast.AsyncFunctionDef(name=name, decorator_list=[], args=arguments):
            found.defines, found.is_inert = name, not _calls(arguments)
        case ast.ClassDef(name=name, bases=bases, keywords=[], decorator_list=decorators, body=body):
            is_data = {_name(getattr(one, "func", one)) for one in [*bases, *decorators]} <= _MAKE_DATA
            found.defines, found.is_inert = name, is_data and all(isinstance(one, ast.AnnAssign | ast.Expr) and not _calls(one) for one in body)
        case ast.Assign(targets=[ast.Name(id=name)], value=value) | ast.AnnAssign(target=ast.Name(id=name), value=value) if value and _calls(value) < 2:
            found.defines, found.is_inert = name, not _calls(value)
    for node in ast.walk(top):
        found.uses.add(_name(node))
        match node:
            case ast.Import(names=names):
                found.imports.update(alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                found.imports.update("." * level + (f"{module}." if module else "") + alias.name for alias in names)
            case ast.Call(func=function, args=[ast.Constant(value=str(name))], keywords=[]) if _name(function) in _IMPORTS:
                found.imports.add(name)
            case ast.Call(func=function) if _name(function) in _IMPORTS | _LOADS_FILES:
                found.loads_any = True
            case ast.Attribute(value=ast.Name(id="sys"), attr="path") if isinstance(top, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                found.loads_any = True
    return found


@cache
def _statements(path: str) -> list[Statement]:
    try:
        source = source_of(path)
    except OSError:  # then it cannot be imported either
        return []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # its import gives them
            return [_read(top) for top in ast.parse(source).body]
    except (SyntaxError, ValueError, RecursionError):  # an extension, or a module that will fail if it is imported
        return [Statement(hashlib.sha256(source).hexdigest())]


def _imported(name: str, module: str, path: str) -> list[tuple[str, str]]:
    """Return the modules that a name in an import statement of a module stands for."""
    if dots := len(name) - len(name.lstrip(".")):
        package = module.split(".") + (["__init__"] if os.path.basename(path) == "__init__.py" else [])
        name = ".".join([*package[:-dots], name[dots:]])
    try:
        return list(locate(name))
    except (ImportError, ValueError):
        return []


class Reach:
    """The statements that one job may run: all of every module that is or may be loaded, less the other jobs and what only those name."""

    def __init__(self, job: Job, file: str) -> None:
        self.mark, self.file = vars(job.handler)["__slicelane__"], file
        self.modules: dict[str, str] = {}
        self.kept: set[int] = set()
        self.uses: set[str] = set()
        self.waiting: list[tuple[Statement, str]] = []
        self.has_all = False

    def add(self, module: str, path: str) -> None:
        if path not in self.modules:
            self.modules[path] = module
            self.waiting += [(statement, path) for statement in _statements(path)]

    def value_of(self, statement: Statement, path: str) -> object:
        return names_of(sys.modules.get(self.modules[path])).get(statement.defines) if statement.defines else None

    def is_unnamed(self, statement: Statement) -> bool:
        return bool(statement.defines) and statement.defines not in self.uses and _REFLECTS.isdisjoint(self.uses)

    def left_out(self) -> set[int]:
        """Return those of the waiting statements that no kept one leads to, and that belong to other jobs. A flow only lists jobs."""
        flows = {id(statement) for statement, path in self.waiting if type(self.value_of(statement, path)) is Flow}
        unnamed = [(statement, mark_of(self.value_of(statement, path))) for statement, path in self.waiting if self.is_unnamed(statement)]
        theirs = {id(statement): statement for statement, mark in unnamed if mark and mark is not self.mark}
        while "getattr" not in self.uses:
            named = set[str]().union(*(statement.uses for statement in theirs.values()))
            more = {id(one): one for one, mark in unnamed if one.is_inert and not mark and one.defines in named and id(one) not in theirs}
            if not more:
                break
            theirs |= more
        return flows | set(theirs)

    def due(self) -> list[tuple[Statement, str]]:
        left_out = self.left_out()
        return [one for one in self.waiting if id(one[0]) not in left_out]

    def follow(self) -> None:
        while due := self.due():
            self.kept.update(id(statement) for statement, _ in due)
            self.waiting = [one for one in self.waiting if id(one[0]) not in self.kept]
            for statement, path in due:
                self.uses |= statement.uses
                found = [one for name in sorted(statement.imports) for one in _imported(name, self.modules[path], path)]
                if statement.loads_any and not self.has_all:
                    self.has_all = True
                    found += beside(self.file)
                for one in found:
                    self.add(*one)


def code_of(job: Job, module: str, file: str, before: set[str]) -> dict[str, object]:
    """Return the protocol's description of a job's code. before names the modules that were there ahead of its file."""
    reach = Reach(job, file)
    for one in [(module, file), *loaded(before)]:
        reach.add(*one)
    reach.follow()
    digest = hashlib.sha256()
    stem = os.path.basename(file).removesuffix(".py")
    for path, name in sorted(reach.modules.items(), key=lambda one: (one[0] != file, one[1])):
        texts = [statement.text for statement in _statements(path) if id(statement) in reach.kept]
        is_member = path == file and name.endswith(f".{stem}")  # it is the same code when it is loaded as a script
        digest.update(ascii([stem if is_member else name, texts]).encode())
    files = [os.path.relpath(path, os.path.dirname(file)) for path in reach.modules]
    return {"digest": digest.hexdigest(), "files": files[:1] + sorted(files[1:])}
