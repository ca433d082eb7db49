"""Runs a Python file that the user has named on the command line. A run's folder never leads here."""

import functools
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType

from sentjax.errors import UserError
from sentjax.storage import digest, user_path


def import_file(path: str | Path) -> ModuleType:
    """Imports the file once. As for a script, it can import its neighbours."""
    file = user_path(path)
    if not file.is_file() or file.suffix != ".py":
        raise UserError(f"{path} is not a Python file; check the path.")
    return _import(file.resolve())


@functools.cache
def _import(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"user_code_{digest(str(path))}", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    sys.path.append(str(path.parent))
    try:
        spec.loader.exec_module(module)
    except UserError:
        raise
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path.name}, line {lines[-1]}," if lines else path.name
        raise UserError(f"{place} failed with {type(error).__name__}: {error}") from error
    return module
