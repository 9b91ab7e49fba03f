"""Reads YAML safely, checks it against a schema, and says what is wrong in it."""

from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from robocsl.errors import InputError, describe_unknown
from robocsl.io.text import read_text

MAX_BYTES = 1 << 20
MAX_DEPTH = 50
MAX_VALUES = 200_000
"""Counted after aliases are expanded, since a few lines of aliases can stand for billions."""

_QUICK_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = {"", "~", "null", "Null", "NULL"}


class Schema(BaseModel):
    """The base of every file's schema. It is immutable, and refuses unknown keys and infinities."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    raise ValueError(describe_unknown("key", str(key), known))
        return data


S = TypeVar("S", bound=Schema)


def validate(data: object, schema: type[S], origin: str) -> S:
    """Check `data` against the schema. The error names `origin`, the key and the problem."""
    try:
        return schema.model_validate(data)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        where = [origin, ".".join(str(part) for part in error["loc"])]
        if error["type"] == "value_error":
            problem = str(error["ctx"]["error"])
        elif error["type"] == "missing":
            problem = "this key is missing; add it"
        elif error["type"] in ("model_type", "dict_type"):
            problem = f"expected `key: value` entries, not {error['input']!r:.40}"
        else:
            problem = f"{error['msg'].removeprefix('Input ')}, not {error['input']!r:.40}"
        raise InputError(": ".join(filter(None, [*where, problem]))) from None


def read_yaml(path: Path) -> Any:
    """Read YAML with every scalar left as text, for the schema to convert.

    PyYAML's own typing would make `no` False, `010` 8 and `1e-3` a string.
    """
    text = read_text(path, MAX_BYTES).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a page
    try:
        _refuse_excess(path, text)
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        fault = ", ".join(filter(None, [error.context, error.problem]))
        if "'\\t'" in fault:
            fault = "it holds a tab; use spaces"
        raise InputError(f"{path}{line}: not valid YAML: {fault}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise InputError(f"{path} is nested deeper than the limit of {MAX_DEPTH}") from None
    if root is None:
        raise InputError(f"{path} is empty")
    return _YamlBuilder(path).build(root, depth=0)


def _refuse_excess(path: Path, text: str) -> None:
    """A quick first pass, since building a file that is past the limits would take many seconds."""
    values = depth = 0
    with suppress(yaml.YAMLError):  # composing words it better
        for event in yaml.parse(text, _QUICK_LOADER):
            values += isinstance(event, yaml.NodeEvent)
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if problem := _excess(values, depth):
                raise InputError(f"{path}: {problem}")


def _excess(values: int, depth: int) -> str | None:
    if depth > MAX_DEPTH:
        return f"nested deeper than the limit of {MAX_DEPTH}"
    return f"more than the limit of {MAX_VALUES:,} values" if values > MAX_VALUES else None


class _YamlBuilder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if problem := _excess(self._values, depth):
            raise self._refusal(node, problem)
        if isinstance(node, yaml.ScalarNode):
            return None if node.style is None and node.value in _NULLS else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        return self._mapping(node, depth)

    def _mapping(self, node: yaml.Node, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refusal(key, "a key must be plain text")
            if key.value in own:
                raise self._refusal(key, f"key {key.value!r} is repeated; keep one")
            own[key.value] = self.build(value, depth + 1)
        merged = own.pop("<<", [])
        for inherited in merged if isinstance(merged, list) else [merged]:
            if not isinstance(inherited, dict):
                raise self._refusal(node, "`<<` must name a mapping")
            own = inherited | own
        return own

    def _refusal(self, node: yaml.Node, problem: str) -> InputError:
        return InputError(f"{self._path}, line {node.start_mark.line + 1}: {problem}")
