"""Keeps the import paths of earlier releases working. moved.txt says where each has gone."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

_LINES = Path(__file__).with_name("moved.txt").read_text().splitlines()
MOVED = dict(line.split() for line in _LINES if not line.startswith("#"))
_MODULES = {old.partition(":")[0] for old in MOVED}


class _Forwarder:
    """Gives each old module the names that it had. Where it is gone, an empty one stands in."""

    def __init__(self, loader: Any = None) -> None:
        self._loader = loader

    def find_spec(self, name: str, path: Any, _target: Any = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != __package__ or old not in _MODULES:
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, None, is_package=True)
        spec.loader = _Forwarder(spec.loader)  # type: ignore[assignment]
        return spec

    def create_module(self, _spec: ModuleSpec) -> None: ...

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.partition(".")[2]

        def forward(name: str) -> Any:
            home, _, new = MOVED.get(f"{old}:{name}", MOVED.get(old, "-")).partition(":")
            if home == "-" or name.startswith("__"):
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return getattr(import_module(f"{__package__}.{home}"), new or name)

        if self._loader:
            self._loader.exec_module(module)
        vars(module)["__getattr__"] = forward

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)


sys.meta_path.insert(0, _Forwarder())
