import ast
import re

import pytest
import samples

# Each part imports only from the parts before it.
ORDER = ["types", "errors", "settings", "registry"]
ORDER += ["printing", "progress", "memory", "storage", "downloads", "user_code", "devices", "batching"]
ORDER += ["jaxprs", "attention", "polynomials", "occlusion", "tables", "tasks", "text"]
ORDER += ["models", "runs", "explanation", "render", "attribution", "pretrained", "blend", "classifiers", "datasets"]
ORDER += ["training", "analysis", "benchmark", "configs", "studies", "contract", "api"]
ORDER += ["audit", "estimator", "cli", "__main__"]
# And these do not import some of the parts before them.
APART = {
    "occlusion": set(ORDER[: ORDER.index("jaxprs")]) - {"types"},
    "models": {"occlusion"},
    "attribution": {"render"},
    "classifiers": {"render"},
}
PACKAGE = samples.ROOT / "sentjax"


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((prefix + alias.name).split(".") for alias in node.names)
            # The package itself would reach any part through its lazy names.
            parts = ([*name, "the whole package"][1] for name in names if name[0] == "sentjax")
            yield from (part for part in parts if part != "__version__")


@pytest.mark.parametrize(
    "part", sorted({path.stem for path in PACKAGE.iterdir()} - {"__init__", "__pycache__", "bundled", "py"})
)
def test_imports_go_one_way(part):
    allowed = set(ORDER[: ORDER.index(part) + 1]) - APART.get(part, set())
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        assert set(imported_parts(path)) <= allowed, path


def files_that_say(pattern):
    paths = (path for path in PACKAGE.rglob("*.py") if re.search(pattern, path.read_text("utf-8"), re.MULTILINE))
    return {str(path.relative_to(PACKAGE)) for path in paths}


def test_only_the_entry_points_import_by_name():
    assert files_that_say(r"import_module\(|^from \.") == {"__init__.py", "cli/__init__.py"}


def test_one_alias_holds_the_only_any():
    assert files_that_say(r"^from typing import .*\bAny\b|typing\.Any") == {"types.py"}


def test_explaining_a_sentence_loads_no_training_library():
    script = "import sys, sentjax.cli as c; assert not c.execute(['explain', '--text=good']); print(*sys.modules)"
    loaded = set(samples.python("-c", script).stdout.split())
    assert "flax" in loaded and not loaded & {
        "tensorflow_datasets",
        "nltk",
        "matplotlib",
        "jieba",
        "torch",
        "sklearn",
    }
