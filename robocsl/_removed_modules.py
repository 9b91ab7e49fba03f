"""Lets pickle import the private modules of release 1: see `storage.release_1_pickles`."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = "robocsl.core"  # Its classes are now those of `robocsl.decide`.
_PACKAGES = (_MOVED, "robocsl.files", "robocsl.learn", "robocsl.plan")


class RemovedModules:
    """An import hook. A class that has gone becomes one that only holds its attributes."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_removed = ".".join(name.split(".")[:2]) in _PACKAGES
        return ModuleSpec(name, self, is_package=True) if is_removed else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _RemovedModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


class _RemovedModule(ModuleType):
    def __getattr__(self, name: str) -> type:
        if not name.lstrip("_")[:1].isupper():
            raise AttributeError(f"{self.__name__}.{name} was private to release 1, and is gone")
        if self.__name__.startswith(_MOVED):
            moved: type = getattr(import_module(self.__name__.replace("core", "decide", 1)), name)
            return moved
        return type(name, (), {"__init__": lambda *_: None})
