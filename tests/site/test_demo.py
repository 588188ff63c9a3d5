import json
import subprocess
import sys
from pathlib import Path

BUILD = Path(__file__).parents[2] / "demo/build.py"


def build(folder):
    return subprocess.run([sys.executable, BUILD, folder], capture_output=True, text=True)


def test_the_demo_shows_all_seven_states_and_replaces_an_earlier_one(tmp_path):
    (tmp_path / "made-by-the-evidence-site-demo.txt").touch()
    (tmp_path / "accounts/left-over").mkdir(parents=True)
    done = build(tmp_path)
    assert done.returncode == 0, done.stderr
    overview = Path(done.stdout.splitlines()[-1].removeprefix("The site is at "))
    totals = json.loads(overview.with_name("evidence.json").read_bytes())["report"]["totals"]
    assert len(totals) == 7
    assert all(totals.values())
    assert "The gate fails: 2 guarantees have lost" in overview.read_text(encoding="utf-8")
    assert not (tmp_path / "accounts/left-over").exists()
    shown = {"claims/refund-logged": "hollow", "claims/screen-reader": "signed off by hand", "releases": "Since v1.0"}
    for folder, words in (shown | {"claims/session-expiry": "Broke in"}).items():
        assert words in (overview.parent / folder / "index.html").read_text(encoding="utf-8")


def test_the_demo_leaves_someone_elses_folder_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("Mine")
    done = build(tmp_path)
    assert done.returncode != 0
    assert "left alone" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
