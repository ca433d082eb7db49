"""Downloads, through the real client, from a small imitation of the Hub on this machine."""

import hashlib
import http.server
import json
import re
import threading
import urllib.parse

import encoders
import huggingface_hub.constants
import pytest

import sentjax

TITLE = "Adding `safetensors` variant of this model"
DATE = "2024-01-01T00:00:00.000Z"
CLASSES = ("NEGATIVE", "NEUTRAL", "POSITIVE")


def digest(content):
    return hashlib.sha1(content).hexdigest()


class Hub:
    """Each repository maps its revisions to their histories, newest first. `commits` holds each commit's files."""

    def __init__(self):
        self.repos, self.commits, self.discussions = {}, {}, {}
        self.private, self.gated, self.broken = set(), set(), set()
        self.requests, self.is_up = [], True

    def commit(self, repo, files, revision="main"):
        """Adds files to a revision, which starts from main."""
        histories = self.repos.setdefault(repo, {})
        history = histories.get(revision) or histories.get("main", [])
        id_ = digest(str(len(self.commits)).encode())
        self.commits[id_] = (self.commits[history[0]] if history else {}) | files
        histories[revision] = [id_, *history]
        return id_

    def propose(self, repo, files, author="SFconvertbot", title=TITLE):
        discussions = self.discussions.setdefault(repo, [])
        number = len(discussions) + 1
        self.commit(repo, files, f"refs/pr/{number}")
        about = {"title": title, "num": number, "author": {"name": author}, "createdAt": DATE, "status": "open"}
        discussions.insert(0, about | {"repo": {"name": repo, "type": "model"}, "isPullRequest": True})

    @property
    def downloaded(self):
        return {path.rpartition("/")[2] for method, path in self.requests if method == "GET" and "/resolve/" in path}

    def answer(self, path):
        """The status, the headers and the body."""
        route = re.fullmatch(r"(?:/api/models)?/(.+?)(?:/(revision|tree|commits|discussions|resolve)(?:/(.*))?)?", path)
        repo, action, rest = route.groups("")
        revision, _, name = rest.partition("/")
        revision = urllib.parse.unquote(revision) or "main"
        if not self.is_up or name in self.broken:
            return 400, {}, b""
        if repo not in self.repos:
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        if repo in self.gated and action == "resolve":
            return 403, {"X-Error-Code": "GatedRepo"}, b""
        history = [revision] if revision in self.commits else self.repos[repo].get(revision)
        if not history:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        files, discussions = self.commits[history[0]], self.discussions.get(repo, [])
        if action == "resolve":
            return 200, {"X-Repo-Commit": history[0], "ETag": digest(files[name])}, files[name]
        listing = [{"type": "file", "path": at, "size": len(data), "oid": digest(data)} for at, data in files.items()]
        bodies = {
            "tree": listing,
            "commits": [{"id": id_, "authors": [], "date": DATE, "title": "", "message": ""} for id_ in history],
            "discussions": {"count": len(discussions), "start": 0, "discussions": discussions},
        }
        about = {"id": repo, "sha": history[0], "private": repo in self.private}
        return 200, {}, json.dumps(bodies.get(action, about)).encode()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path = urllib.parse.urlsplit(self.path).path
        self.server.hub.requests.append((self.command, path))
        status, headers, body = self.server.hub.answer(path)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = encoders.save(tmp_path_factory.mktemp("model"), "bert")
    return {path.name: path.read_bytes() for path in folder.iterdir()} | {"modeling.py": b"", "pytorch_model.bin": b""}


@pytest.fixture
def hub(monkeypatch, tmp_path, files):
    """It has owner/model, and owner/old with no safetensors."""
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.hub, server.hub.endpoint = (hub := Hub()), f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", hub.endpoint)
    template = hub.endpoint + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setenv("SENTJAX_CACHE", str(tmp_path / "ours"))
    monkeypatch.chdir(tmp_path)
    hub.commit("owner/model", files)
    hub.commit("owner/old", {name: data for name, data in files.items() if name != "model.safetensors"})
    yield hub
    server.shutdown()
    server.server_close()


def with_config(files, **changes):
    return {"config.json": json.dumps(json.loads(files["config.json"]) | changes).encode()}


def test_a_name_fetches_no_code_and_no_pickle_and_then_works_offline(hub):
    assert sentjax.load("owner/model").class_names == CLASSES
    assert hub.downloaded == {"config.json", "tokenizer.json", "model.safetensors"}
    hub.is_up = False
    assert sentjax.load("owner/model").class_names == CLASSES


def test_a_revision_follows_an_at_sign(hub, files):
    first = hub.repos["owner/model"]["main"][0]
    hub.commit("owner/model", with_config(files, id2label={0: "a", 1: "b", 2: "c"}), "v2")
    hub.commit("owner/model", with_config(files, id2label={0: "x", 1: "y", 2: "z"}))
    names = [sentjax.load(f"owner/model{at}").class_names for at in ("", "@v2", f"@{first}")]
    assert names == [("x", "y", "z"), ("a", "b", "c"), CLASSES]


def test_a_name_with_no_owner_needs_the_prefix(hub, files):
    hub.commit("tiny", files)
    with pytest.raises(sentjax.UserError, match="There is no run"):
        sentjax.load("tiny")
    assert hub.requests == [] and sentjax.load("hf://tiny").class_names == CLASSES


@pytest.mark.parametrize("name", ["some/mistyped/run", "ours/typo", "./owner/model", "../model", "/model", "a@b/c"])
def test_a_path_never_goes_to_the_network(hub, tmp_path, name):
    (tmp_path / "ours").mkdir(exist_ok=True)
    with pytest.raises(sentjax.UserError, match="There is no run"):
        sentjax.load(name)
    assert hub.requests == []


def test_a_folder_hides_a_name_unless_it_has_the_prefix(hub, tmp_path):
    encoders.save(tmp_path / "owner" / "model", "roberta")
    assert sentjax.load("owner/model").model.unplaced_id == 1 and hub.requests == []
    assert sentjax.load("hf://owner/model").model.unplaced_id is None


@pytest.mark.parametrize(
    ("changes", "message"), [({"model_type": "t5"}, "architecture 't5'"), ({"vocab_size": 10**12}, "GB of memory")]
)
def test_weights_are_not_fetched_for_a_model_that_is_refused(hub, files, changes, message):
    hub.commit("owner/model", with_config(files, **changes))
    with pytest.raises(sentjax.UserError, match=message):
        sentjax.load("owner/model")
    assert "model.safetensors" not in hub.downloaded


def test_each_failure_gets_one_line_that_names_it(hub, files, cli):
    hub.commit("owner/gated", files)
    hub.gated.add("owner/gated")
    for name, message in {"other": "check the name", "model@v9": "no revision", "gated": "accept its terms"}.items():
        status, _, err = cli("predict", f"--run=owner/{name}", "--text=dull")
        assert status == 2 and err.count("\n") == 1 and message in err
    hub.is_up = False
    with pytest.raises(sentjax.UserError, match="neither a folder nor a cached model"):
        sentjax.load("owner/old")


@pytest.mark.parametrize("missing", ["model.safetensors", "tokenizer_config.json"])
def test_an_unfinished_download_is_called_that_and_goes_on_later(hub, missing):
    hub.commit("owner/model", {"tokenizer_config.json": b"{}"})
    hub.broken.add(missing)
    for hub.is_up in (True, False):
        with pytest.raises(sentjax.UserError, match="download of owner/model is unfinished"):
            sentjax.load("owner/model")
    hub.is_up, hub.broken = True, set()
    assert sentjax.load("owner/model").class_names == CLASSES


def test_the_bots_conversion_stands_in_for_pickles_and_then_works_offline(hub, files):
    hub.propose("owner/old", {"model.safetensors": files["model.safetensors"]})
    hub.propose("owner/old", {"model.safetensors": b"not the model"}, author="stranger")
    hub.propose("owner/old", {"model.safetensors": b"not the model"}, title="Other weights")
    assert sentjax.load("owner/old").class_names == CLASSES
    assert "pytorch_model.bin" not in hub.downloaded and {method for method, _ in hub.requests} == {"GET", "HEAD"}
    hub.is_up = False
    assert sentjax.load("owner/old").class_names == CLASSES


def test_anyone_elses_conversion_counts_only_in_a_private_model(hub, files):
    hub.propose("owner/old", {"model.safetensors": files["model.safetensors"]}, author="owner")
    with pytest.raises(sentjax.UserError, match=r"never opens pickled.*save_pretrained"):
        sentjax.load("owner/old")
    hub.private.add("owner/old")
    assert sentjax.load("owner/old").class_names == CLASSES


def test_a_conversion_of_an_earlier_version_is_only_offered(hub, files):
    hub.propose("owner/old", {"model.safetensors": files["model.safetensors"]})
    hub.commit("owner/old", {"pytorch_model.bin": b"trained again"})
    with pytest.raises(sentjax.UserError, match="earlier version") as refusal:
        sentjax.load("owner/old")
    assert sentjax.load(re.search(r"hf://[^,]+", str(refusal.value))[0]).class_names == CLASSES


@pytest.mark.slow
def test_the_endpoint_comes_from_the_environment(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_ENDPOINT", hub.endpoint)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    answer = encoders.samples.python("-m", "sentjax", "predict", "--run=owner/model", "--text=dull")
    assert answer.stdout.startswith(CLASSES) and answer.stderr == "" and "model.safetensors" in hub.downloaded
