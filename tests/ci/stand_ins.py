"""Loopback servers that answer as GitHub's and GitLab's documentation says that they do."""

import hashlib
import io
import json
import re
import threading
import zipfile
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "token-3f9a1c"
SIGNATURE = "signature-77be02"


@dataclass
class Request:
    path: str
    query: dict
    headers: dict


@dataclass
class Reply:
    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    # Bytes that are announced and never sent.
    missing: int = 0
    silent: bool = False


class Host:
    def __init__(self, answer):
        self.requests = []
        self._faults = []
        self._stopping = threading.Event()
        host = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, headers = urlsplit(self.path), {name.lower(): value for name, value in self.headers.items()}
                request = Request(url.path, dict(parse_qsl(url.query)), headers)
                host.requests.append(request)
                reply = host._fault_for(request) or answer(request)
                if reply.silent:
                    host._stopping.wait()
                    return
                body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                self.send_response(reply.status)
                for name, value in {"Content-Length": len(body) + reply.missing, **reply.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def fail(self, reply, times=1000, path=""):
        self._faults += [(path, reply)] * times

    def _fault_for(self, request):
        fault = next((fault for fault in self._faults if fault[0] in request.path), None)
        if fault:
            self._faults.remove(fault)
        return fault and fault[1]

    def close(self):
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """From pairs of a name or ZipInfo, and content."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return buffer.getvalue()


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Service:
    """An API, and the storage on another port to which its downloads redirect."""

    folder_in_archive = ""

    def __enter__(self):
        self.archives = {}
        self.api, self.storage = Host(self._answer), Host(self._stored)
        return self

    def __exit__(self, *_):
        self.api.close()
        self.storage.close()

    def archive_of(self, folder):
        return zipped((self.folder_in_archive + name, content) for name, content in files_in(folder).items())

    def upload(self, folder, **facts):
        """The artifact in this folder, from a push to main. It is newer than those before it."""
        commit = json.loads((folder / "manifest.json").read_bytes())["commit"]
        return self.add(facts.pop("commit", commit), self.archive_of(folder), **facts)

    def _redirect(self, number):
        return Reply(302, headers={"Location": f"{self.storage.url}/blobs/{number}?sig={SIGNATURE}"})

    def _stored(self, request):
        if {"authorization", "private-token"} & request.headers.keys() or request.query.get("sig") != SIGNATURE:
            return Reply(403, b"<Error>AuthenticationFailed</Error>")
        return Reply(body=self.archives[int(request.path.rpartition("/")[2])])

    def _page(self, request, items, path):
        """Returns the items of the page that was asked for, and the link to the next."""
        size, number = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
        following = f"{self.api.url}{path}?{urlencode(request.query | {'page': number + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if len(items) > size * number else {}
        return items[size * (number - 1) : size * number], headers


def _moment(order):
    return f"2026-01-01T00:{order // 60:02}:{order % 60:02}Z"


class GitHub(Service):
    token_variable, api_variable = "GITHUB_TOKEN", "GITHUB_API_URL"

    def __init__(self, name="app", beside=()):
        """It also answers for the repositories `beside` it."""
        self.artifacts, self.runs, self.name, self._beside = [], {}, name, beside

    @property
    def environment(self):
        return {"GITHUB_API_URL": f"{self.api.url}/api/v3", "GITHUB_REPOSITORY": "acme/app", "GITHUB_TOKEN": TOKEN}

    def add(self, commit, data, branch="main", event="push", fork=False, run=None, path="ci.yml", **listed):
        """Returns its entry in the list, which a test may change."""
        order = len(self.artifacts)
        # Ids fall while time rises, as they are known to do.
        number, run, repository = 9000 - order, run or 100 + order, 2 if fork else 1
        origin = {"id": run, "head_branch": branch, "head_sha": commit}
        self.runs[run] = origin | {"event": event, "path": path, "head_repository": {"id": repository}}
        self.runs[run] |= {"conclusion": "failure", "run_started_at": _moment(order), "updated_at": _moment(order)}
        self.archives[number] = data
        entry = {
            "id": number,
            "name": "evidence",
            "size_in_bytes": len(data),
            "expired": False,
            "created_at": _moment(order),
            "digest": f"sha256:{hashlib.sha256(data).hexdigest()}",
            "workflow_run": origin | {"repository_id": 1, "head_repository_id": repository},
        }
        self.artifacts.append(entry | listed)
        return self.artifacts[-1]

    def add_from_pull_request(self, folder):
        self.upload(folder, event="pull_request")

    def expire(self, entry):
        entry["expired"] = True

    def lose(self, entry):
        """Its run ended before it could upload."""
        entry["name"] = "never uploaded"

    def _answer(self, request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return Reply(401, {"message": "Bad credentials"})
        if request.headers.get("x-github-api-version") != "2022-11-28" or "user-agent" not in request.headers:
            return Reply(400, {"message": "Bad request"})
        if other := next((one for one in self._beside if f"/repos/acme/{one.name}/" in request.path), None):
            return other._answer(request)
        route = re.sub(rf"^/api/v3/(repos/acme/{self.name}|repositories/1)/actions", "", request.path)
        if found := re.fullmatch(r"(?:/runs/(\d+))?/artifacts", route):
            named = [entry for entry in self.artifacts if entry["name"] == request.query.get("name", entry["name"])]
            listed = [entry for entry in named if not found[1] or entry["workflow_run"]["id"] == int(found[1])]
            return self._list(request, route, "artifacts", listed)
        if route == "/runs":
            runs = [run for run in self.runs.values() if run["head_sha"] == request.query["head_sha"]]
            return self._list(request, route, "workflow_runs", runs)
        if (found := re.fullmatch(r"/runs/(\d+)", route)) and int(found[1]) in self.runs:
            return Reply(body=self.runs[int(found[1])])
        if found := re.fullmatch(r"/artifacts/(\d+)/zip", route):
            gone = int(found[1]) not in self.archives
            return Reply(410, {"message": "Artifact has expired"}) if gone else self._redirect(found[1])
        return Reply(404, {"message": "Not Found"})

    def _list(self, request, route, key, items):
        page, headers = self._page(request, items, f"/api/v3/repositories/1/actions{route}")
        return Reply(body={"total_count": len(items), key: page}, headers=headers)


class GitLab(Service):
    token_variable, api_variable = "GITLAB_TOKEN", "CI_API_V4_URL"
    folder_in_archive = ".evidence/ci/artifact/"

    def __init__(self):
        self.pipelines, self.jobs = {}, []

    @property
    def environment(self):
        return {"CI_API_V4_URL": f"{self.api.url}/api/v4", "CI_PROJECT_ID": "7", "GITLAB_TOKEN": TOKEN}

    def add(self, commit, data, branch="main", event="push", run=None, **job):
        number = 500 + len(self.jobs)
        run = run or number + 1000
        self.pipelines[run] = {"id": run, "sha": commit, "ref": branch, "status": "failed", "source": event}
        self.archives[number] = data
        self.jobs.append({"id": number, "name": "evidence", "status": "success", "pipeline": {"id": run}} | job)
        return self.jobs[-1]

    def add_from_pull_request(self, folder):
        self.upload(folder, event="merge_request_event")

    def expire(self, job):
        del self.archives[job["id"]]

    def lose(self, job):
        job["status"] = "canceled"

    def _answer(self, request):
        if request.headers.get("private-token") != TOKEN:
            return Reply(401, {"message": "401 Unauthorized"})
        route = re.sub(r"^/api/v4/projects/(7|acme%2Fteam%2Fapp)", "", request.path)
        if route == "/pipelines":
            listed = [pipeline for pipeline in self.pipelines.values() if pipeline["sha"] == request.query["sha"]]
            return self._list(request, listed[::-1])
        if found := re.fullmatch(r"/pipelines/(\d+)/jobs", route):
            jobs = [job for job in self.jobs if job["pipeline"]["id"] == int(found[1])]
            latest = list({job["name"]: job for job in jobs}.values())
            return self._list(request, (jobs if request.query.get("include_retried") else latest)[::-1])
        if (found := re.fullmatch(r"/jobs/(\d+)/artifacts", route)) and int(found[1]) in self.archives:
            return self._redirect(found[1])
        return Reply(404, {"message": "404 Not found"})

    def _list(self, request, items):
        page, headers = self._page(request, items, request.path)
        return Reply(body=page, headers=headers)
