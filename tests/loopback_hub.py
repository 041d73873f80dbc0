"""A stand-in for the Hugging Face Hub on 127.0.0.1, with as much of its API as the real clients use."""

import base64
import hashlib
import json
import os
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

USER, TOKEN = "clinic", "hf_loopback"
FLAKY = f"{USER}/flaky"  # the connection drops on a commit to this repository, and on a download from it

_API = r"/api/(?P<kind>model|dataset)s/(?P<name>[^/]+/[^/]+)"
_WEB = r"/(?:(?P<kind>dataset)s/)?(?P<name>[^/]+/[^/]+)"
_ROUTES = {
    r"/api/repos/create": "create",
    r"/api/validate-yaml": "validate",
    r"/lfs/(?P<oid>\w+)": "store",
    _API: "describe",
    _API + r"/revision/(?P<revision>[^/]+)": "describe_revision",
    _API + r"/tree/(?P<revision>[^/]+)(?:/(?P<path>.*))?": "tree",
    _API + r"/preupload/(?P<revision>[^/]+)": "preupload",
    _API + r"/branch/(?P<branch>[^/]+)": "branch",
    _API + r"/commit/(?P<revision>[^/]+)": "commit",
    _WEB + r"\.git/info/lfs/objects/batch": "batch",
    _WEB + r"/resolve/(?P<revision>[^/]+)/(?P<path>.+)": "resolve",
}


@dataclass
class Repo:
    name: str
    private: bool
    commits: list[dict[str, bytes]] = field(default_factory=list)  # all the files, after each
    gated: bool = False
    branches: dict[str, "Repo"] = field(default_factory=dict)  # pull requests too

    @property
    def files(self):
        return self.commits[-1] if self.commits else {}

    @property
    def sha(self):
        return _digest(f"{self.name} {[id(files) for files in self.commits]}".encode())

    def fork(self, branch):
        return self.branches.setdefault(branch, Repo(self.name, self.private, list(self.commits)))

    def at(self, revision):
        if revision == "main":
            return self
        earlier = (Repo(self.name, self.private, self.commits[:count]) for count in range(len(self.commits) + 1))
        pinned = (repo for repo in (*earlier, *self.branches.values()) if repo.sha == revision)
        return self.branches.get(revision) or next(pinned, None)


class LoopbackHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {"model": {}, "dataset": {}}
        self.large_files = {}
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self, home):
        """For a new process, since the clients read these on import. None of the caller's Hub settings pass."""
        others = {name: value for name, value in os.environ.items() if not re.match("HF_|HUGGING|TRANSFORMERS_", name)}
        return others | {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "no_proxy": "127.0.0.1",
        }


class _Handler(BaseHTTPRequestHandler):
    def route(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if self.command == "POST" and not is_known:
            return self.reply({"error": "Invalid credentials"}, 401)
        for pattern, action in _ROUTES.items():
            if match := re.fullmatch(pattern, path):
                parts = match.groupdict()
                if "name" in parts:
                    repo = parts["repo"] = self.server.repos[parts.pop("kind") or "model"].get(parts.pop("name"))
                    if repo is None or (repo.private and not is_known):
                        return self.reply({}, 404, {"X-Error-Code": "RepoNotFound"})
                    if repo.name == FLAKY and action in ("commit", "describe_revision"):
                        return None
                    if repo.gated and action == "resolve":
                        return self.reply({}, 403, {"X-Error-Code": "GatedRepo"})
                    parts["repo"] = repo.at(parts.pop("revision", "main"))
                    if parts["repo"] is None:
                        return self.reply({}, 404, {"X-Error-Code": "RevisionNotFound"})
                return getattr(self, action)(**parts)
        return self.reply({}, 404)

    do_GET = do_HEAD = do_POST = do_PUT = route

    def reply(self, content, status=200, headers=None):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *_):
        pass

    def create(self):
        asked = json.loads(self.body)
        kind, name = asked.get("type", "model"), f"{asked['organization'] or USER}/{asked['name']}"
        status = 409 if name in self.server.repos[kind] else 200
        self.server.repos[kind].setdefault(name, Repo(name, asked.get("visibility") == "private"))
        self.reply({"url": f"{self.server.url}/{'datasets/' * (kind == 'dataset')}{name}"}, status)

    def validate(self):
        self.reply({})

    def describe(self, repo):
        siblings = [{"rfilename": name} for name in repo.files]
        self.reply({"id": repo.name, "sha": repo.sha, "private": repo.private, "siblings": siblings})

    describe_revision = describe

    def tree(self, repo, path):
        entries = [
            {"type": "file", "path": name, "size": len(data), "oid": _digest(data)}
            for name, data in repo.files.items()
            if not path or name.startswith(f"{path}/")
        ]
        if not entries:
            return self.reply({}, 404, {"X-Error-Code": "EntryNotFound"})
        return self.reply(entries)

    def resolve(self, repo, path):
        if path not in repo.files:
            return self.reply({}, 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": repo.sha})
        return self.reply(repo.files[path], 200, {"ETag": f'"{_digest(repo.files[path])}"', "X-Repo-Commit": repo.sha})

    def preupload(self, repo):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith((".safetensors", ".parquet")) else "regular" for path in paths}
        self.reply({"files": [{"path": path, "uploadMode": modes[path], "shouldIgnore": False} for path in paths]})

    def batch(self, repo):
        objects = json.loads(self.body)["objects"]
        for entry in objects:
            entry["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{entry['oid']}"}}
        self.reply({"transfer": "basic", "objects": objects})

    def store(self, oid):
        self.server.large_files[oid] = self.body
        self.reply({})

    def branch(self, repo, branch):
        repo.fork(branch)
        self.reply({})

    def commit(self, repo):
        answer = {}
        if "create_pr=1" in self.path:
            repo = repo.fork("refs/pr/1")
            answer["pullRequestUrl"] = f"{self.server.url}/{repo.name}/discussions/1"
        files = dict(repo.files)
        for line in map(json.loads, self.body.splitlines()):
            if line["key"] == "file":
                files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "lfsFile":
                files[line["value"]["path"]] = self.server.large_files[line["value"]["oid"]]
        repo.commits.append(files)
        self.reply(answer | {"commitOid": repo.sha, "commitUrl": f"{self.server.url}/{repo.name}/commit/{repo.sha}"})


def _digest(data):
    return hashlib.sha1(data).hexdigest()
