"""`serve` and `mcp`."""

import asyncio
import gc
import json
import os
import sys
import threading

import httpx
import psutil
import pytest
from mcp import Client, StdioServerParameters

from evidence_site.model.errors import BrokenInstall
from evidence_site.server import answers, preview
from evidence_site.server.mcp_server import build_server
from evidence_site.server.web import serving
from tests.support import LOCKOUT, claim

API = "/api/v1/evidence"
RESET = "tests/test_reset.py::test_reset"


@pytest.fixture
def http(proven):
    with (
        serving(proven.root, 0) as server,
        httpx.Client(base_url=server.address, trust_env=False, timeout=60) as client,
    ):
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield client
        server.shutdown()


def with_mcp(server, use):
    async def session():
        async with Client(server) as client:
            return await use(client)

    return asyncio.run(session())


def test_cli_http_mcp_and_evidence_json_give_the_same_verdicts(proven, http):
    proven.claims(
        claim(),
        claim("unchanged", source=None, implementation="pytest.ini"),
        claim("reset", test=RESET),
        claim("unrun", test="tests/test_login.py::test_absent"),
        claim("foreign", test="docs/security.md"),
        claim("untested", test=None),
    )
    features = "features: [{id: sign-in, title: Sign-in, claims: [lockout, reset]}]\n"
    proven.commit({"tests/test_reset.py": "def test_reset():\n    assert False\n", "docs/SUBJECTS.yaml": features})
    proven.record_junit({LOCKOUT: "pass", RESET: "fail"})
    proven.cli("archive", "--from", proven.artifact())
    proven.commit({"docs/security.md": "# Changed\n"})
    questions = {
        ("history",): (f"{API}/history", "evidence_history", {}),
        ("history", "lockout"): (f"{API}/history", "evidence_history", {"id": "lockout"}),
        ("show",): (API, "evidence", {}),
        ("claim", "lockout"): (f"{API}/claim", "evidence_claim", {"id": "lockout"}),
        ("proves", RESET): (f"{API}/test", "evidence_test", {"id": RESET}),
        ("subject", "feature:sign-in"): (f"{API}/subject", "evidence_subject", {"key": "feature:sign-in"}),
    }

    async def ask(client):
        results = [await client.call_tool(tool, arguments) for _, tool, arguments in questions.values()]
        return results, await client.read_resource("evidence://report")

    words = ["-m", "evidence_site", "mcp", "--repo", str(proven.root)]
    results, resource = with_mcp(StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ)), ask)
    for (command, (route, _, arguments)), result in zip(questions.items(), results, strict=True):
        printed = proven.ask(*command)
        assert http.get(route, params=arguments).json() == printed
        assert result.structured_content == json.loads(result.content[0].text) == printed

    report = proven.ask("show")
    states = ["stale", "inputs_unchanged", "failing", "not_run", "unrunnable", "no_test"]
    assert [verdict["state"] for verdict in report["claims"]] == states
    assert json.loads(resource.contents[0].text) == report
    assert http.get("/evidence/evidence.json").json()["report"] == report
    proven.cli("generate", "site", "--out", proven.outside)
    assert json.loads((proven.outside / "evidence/evidence.json").read_bytes())["report"] == report


def test_without_an_archive_there_is_no_history_to_find_and_the_preview_sees_a_new_one(proven, http):
    answer = http.get(f"{API}/history")
    assert answer.status_code == 404
    assert "evidence-site archive" in answer.json()["error"]
    assert "Holds since" not in http.get("/evidence/claims/lockout/").text
    proven.cli("archive", "--from", proven.artifact())
    assert "Holds since" in http.get("/evidence/claims/lockout/").text


def test_every_request_sees_the_checkout_as_it_is(proven, http):
    def states():
        on_site = http.get("/evidence/evidence.json").json()["report"]["claims"][0]["state"]
        return {on_site, http.get(f"{API}/claim?id=lockout").json()["state"]}

    assert states() == {"proven"}
    proven.write("src/auth.py", "LIMIT = 6\n")
    assert states() == {"stale"}
    proven.write("src/auth.py", "LIMIT = 5\n")
    assert states() == {"proven"}
    for outcome, state in {"fail": "failing", "pass": "proven"}.items():
        proven.record_junit({LOCKOUT: outcome})
        assert states() == {state}


def test_the_site_is_built_again_only_after_a_change(proven, http, monkeypatch):
    builds, build = [], preview.assessment_of
    monkeypatch.setattr(preview, "assessment_of", lambda *arguments: builds.append(arguments) or build(*arguments))
    for sentence in ("First wording", "Other wording"):
        proven.claims(claim(claim=sentence))
        assert all(sentence in http.get("/evidence/claims/lockout/").text for _ in range(3))
    assert len(builds) == 2


def test_the_preview_shows_a_new_file_once_git_tracks_it(proven, http):
    proven.write("src/new.py", "FRESHLY_ADDED = 1\n")
    proven.claims(claim(implementation="src/new.py"))
    assert "FRESHLY_ADDED" not in http.get("/evidence/claims/lockout/").text
    proven.git("add", "src/new.py")
    assert "FRESHLY_ADDED" in http.get("/evidence/claims/lockout/").text


def test_a_broken_claims_file_is_an_error_and_never_the_last_good_page(proven, http):
    assert http.get("/evidence/").status_code == 200
    proven.claims(claim(status="guarenteed"))
    for path in ("/evidence/", API):
        response = http.get(path)
        assert response.status_code == 500 and "docs/CLAIMS.yaml:8" in response.text
    proven.claims(claim())
    assert http.get("/evidence/").status_code == 200


def test_a_broken_installation_is_explained_by_both_servers(proven, http, monkeypatch):
    def broken(root):
        raise BrokenInstall("tree_sitter_go", ImportError("no such module"))

    monkeypatch.setattr(answers, "fresh_workspace", broken)
    response = http.get(API)
    assert (response.status_code, "Install evidence-site again" in response.json()["error"]) == (500, True)
    result = with_mcp(build_server(proven.root), lambda client: client.call_tool("evidence", {}))
    assert (result.is_error, "Install evidence-site again" in result.content[0].text) == (True, True)


def test_addresses_lead_where_a_static_host_would(http):
    for path in ("/", "/evidence", "/evidence/index.html?state=stale"):
        response = http.get(path, follow_redirects=True)
        assert (response.status_code, response.headers["content-type"]) == (200, "text/html; charset=utf-8")
    assert http.get("/evidence/claims/lockout/badge.svg").headers["content-type"] == "image/svg+xml"
    head = http.head(API)
    assert (head.content, int(head.headers["content-length"])) == (b"", len(http.get(API).content))


@pytest.mark.parametrize(
    ("path", "nearest"),
    [
        ("claim?id=lockuot", "lockout"),
        ("test?id=tests/test_login.py::test_lockuot", f"pytest:{LOCKOUT}"),
        ("subject?key=claim:lockuot", "claim:lockout"),
        ("claims", f"{API}/claim"),
    ],
)
def test_an_unknown_id_is_404_with_the_nearest(http, path, nearest):
    response = http.get(f"{API}/{path}")
    assert (response.status_code, response.json()["nearest"][0]) == (404, nearest)


def test_an_unknown_claims_page_names_the_nearest_too(http):
    response = http.get("/evidence/claims/lockuot/")
    assert response.status_code == 404 and "Nearest: lockout" in response.text


@pytest.mark.parametrize("query", ["", "?id=", "?id=lockout&id=other", "?key=lockout"])
def test_a_question_needs_one_id(http, query):
    assert http.get(f"{API}/claim{query}").status_code == 400


def test_every_writing_method_is_405(http):
    for method in ("POST", "PUT", "PATCH", "DELETE", "OPTIONS", "PROPFIND"):
        for path in (API, "/evidence/"):
            response = http.request(method, path, content=b"{}")
            assert (response.status_code, response.headers["allow"]) == (405, "GET, HEAD")


def test_a_foreign_host_is_refused(http):
    for host in ("other.invalid", "localhost.other.invalid", "127.0.0.1.other.invalid:8000", ""):
        for path in (API, "/evidence/"):
            response = http.get(path, headers={"Host": host})
            assert response.status_code == 403 and "lockout" not in response.text
    assert http.get(API, headers={"Host": "localhost:9"}).status_code == 200


def test_no_file_that_a_client_names_is_read(proven, http):
    file = proven.outside / "test_private.py"
    file.write_text("private")
    for name in (file, "../repo-outside/test_private.py", "src/auth.py", "\0"):
        assert http.get(f"{API}/test", params={"id": str(name)}).status_code == 404
    for path in ("/src/auth.py", "/evidence/%00", f"/evidence/{'..%2F' * 12}{file}", f"/%2F{file}"):
        assert http.get(path).status_code == 404


def test_serve_listens_on_loopback_and_leaves_nothing_behind(proven, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    process = proven.spawn("serve", "--port", "0", env={"TMPDIR": str(scratch)})
    try:
        url = httpx.URL(process.stdout.readline().split()[1])
        assert url.host == "127.0.0.1"
        assert httpx.get(url, trust_env=False, timeout=60).status_code == 200
        _, refusal = proven.spawn("serve", "--port", url.port).communicate(timeout=60)
        assert "Name another with --port" in refusal
    finally:
        process.terminate()
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (0, "")
    assert proven.git("status", "--porcelain", "--ignored") == ""
    assert not [path for path in scratch.iterdir() if path.is_dir()]


def test_mcp_tools_are_read_only_and_derive_on_every_call(proven):
    async def use(client):
        tools = (await client.list_tools()).tools
        assert [tool.annotations.read_only_hint for tool in tools] == [True] * 6
        for source, state in {"LIMIT = 5\n": "proven", "LIMIT = 6\n": "stale"}.items():
            proven.write("src/auth.py", source)
            assert (await client.call_tool("evidence_claim", {"id": "lockout"})).structured_content["state"] == state
            report = await client.read_resource("evidence://report")
            assert json.loads(report.contents[0].text)["totals"][state] == 1
        return await client.call_tool("evidence_claim", {"id": "lockuot"})

    unknown = with_mcp(build_server(proven.root), use)
    assert unknown.is_error and "Nearest: lockout" in unknown.content[0].text


def test_mcp_gives_a_large_specification_in_pages_that_add_up_to_it(proven):
    spec = "".join(f"## Door {number}\n\nDoor {number} MUST lock at night.\n\n" for number in range(90))
    proven.commit({"spec.md": spec, "empty.md": "", "evidence.toml": 'specs = ["spec.md", "empty.md"]\n'})

    async def use(client):
        return [await client.call_tool("evidence_spec", {"page": page}) for page in (1, 2, 3)]

    *pages, beyond = with_mcp(build_server(proven.root), use)
    assert [(one.structured_content["page"], one.structured_content["pages"]) for one in pages] == [(1, 2), (2, 2)]
    assert max(len(one.content[0].text) for one in pages) < 12_100
    assert beyond.is_error and "The last one is 2" in beyond.content[0].text
    parts = [spec for one in pages for spec in one.structured_content["specs"]]
    whole, empty = proven.ask("spec")["specs"]
    assert parts[-1] == empty
    for key in ("requirements", "sections"):
        assert [item for part in parts for item in part[key]] == whole[key]


def test_without_the_sdk_mcp_says_how_to_get_it(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "`mcp` extra" in project.cli("mcp", expect=12).err


def test_requests_do_not_pile_up_git_processes(proven, http):
    # An edited test is also read from git, which takes processes that stay open.
    proven.commit({"tests/test_login.py": "def test_lockout():\n    pass\n"})
    gc.disable()
    try:
        before = len(psutil.Process().children())
        for _ in range(6):
            http.get(API)
        assert len(psutil.Process().children()) <= before + 4
    finally:
        gc.enable()
