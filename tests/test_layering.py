import ast

import pytest
import samples

# Each part imports only from the parts before it.
ORDER = ["types", "errors", "settings", "registry"]
ORDER += ["printing", "progress", "memory", "storage", "downloads", "user_code", "devices", "batching"]
ORDER += ["jaxprs", "attention", "polynomials", "occlusion", "tables", "tasks", "text"]
ORDER += ["models", "runs", "explanation", "render", "attribution", "pretrained", "classifiers", "datasets"]
ORDER += ["training", "analysis", "benchmark", "configs", "studies", "contract", "api", "cli", "__main__"]
PACKAGE = samples.ROOT / "sentjax"


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((prefix + alias.name).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "sentjax" and name[1] != "__version__")


@pytest.mark.parametrize(
    "part", sorted({path.stem for path in PACKAGE.iterdir()} - {"__init__", "__pycache__", "bundled", "py"})
)
def test_imports_go_one_way(part):
    allowed = (
        {part, "jaxprs", "attention", "polynomials", "types"}
        if part == "occlusion"
        else set(ORDER[: ORDER.index(part) + 1])
    )
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        assert set(imported_parts(path)) <= allowed, path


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
