"""Writes the site aside, swaps it in, and keeps the copies outside it from ever saying something else."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile
from pathlib import Path

from evidence_site.model.errors import Refused
from evidence_site.model.platforms import without_length_limit
from evidence_site.model.site_marks import CONTENT, FRONT_PAGE_MARK, SITE_FOLDER, STATIC, TEMPLATES
from evidence_site.progress import with_progress
from evidence_site.project.files import write_atomically
from evidence_site.project.folders import replacing_folder
from evidence_site.project.generated import is_generated_site
from evidence_site.render.site.addresses import INDEX
from evidence_site.render.site.build import Site
from evidence_site.second_core import has_second_core, meanwhile

_CLAIMS_WORTH_A_CORE = 200
_PARTS_AT_A_TIME = 50
_FRONT_PAGE = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
{FRONT_PAGE_MARK}
<meta http-equiv="Content-Security-Policy" content="default-src 'none'">
<meta http-equiv="refresh" content="0; url={SITE_FOLDER}/{INDEX}">
<title>Evidence</title>
</head>
<body><main><h1><a href="{SITE_FOLDER}/{INDEX}">Evidence</a></h1></main></body>
</html>
"""


def write_site(site: Site, root: Path, out: Path, data: Path, export: Path | None = None) -> Path:
    """Returns the overview page. `data` gets a copy of evidence.json, and `export` one of the one-file export."""
    target = out / SITE_FOLDER
    for name in (TEMPLATES, STATIC, CONTENT):
        if target.resolve().is_relative_to((root / name).resolve()):
            raise Refused(f"{target} is inside {name}, which the site is built from. Name another folder.")

    with replacing_folder(target, is_generated_site) as folder:
        _write_all(site, without_length_limit(folder))
        copies = {data: site.contents.evidence_json} | ({export: site.export} if export else {})
        # A kill around the swap then leaves a copy missing, and never one that is greener than the site.
        for copy in copies:
            copy.unlink(missing_ok=True)
    for copy, content in copies.items():
        write_atomically(copy, content)
    with suppress(FileExistsError), (out / INDEX).open("xb") as front_page:
        front_page.write(_FRONT_PAGE.encode())
    return target / INDEX


def _write_all(site: Site, folder: Path) -> None:
    """A second process starts at the end, and the two work until they meet. benchmarks/peers.py measures it."""
    # Those of one claim, subject or test. Each fills a folder of its own.
    shared = [name for name in site.parts if name.count("/") == 1]
    alone = dict.fromkeys(sorted(site.parts.keys() - shared))
    names = with_progress([*alone, *shared], "Pages", len(site.parts))
    if len(site.contents.claims) < _CLAIMS_WORTH_A_CORE or not has_second_core():
        _write(_rendered(site, names), folder)
        return
    for section in {name.partition("/")[0] for name in shared}:
        (folder / section).mkdir()
    with meanwhile(partial(_help, site, shared[::-1], folder, os.getpid())) as helped:
        _write(_rendered(site, takewhile(lambda name: name in alone or _take(name, folder), names)), folder)
        if not helped():
            # Done again here, its error is raised like any other.
            _write(_rendered(site, shared), folder)


def _help(site: Site, names: Iterable[str], folder: Path, parent: int) -> bool:
    def is_wanted(_: object) -> bool:
        """Outliving a killed build, it would write into the next one."""
        return os.getppid() == parent

    taken = takewhile(lambda name: _take(name, folder), takewhile(is_wanted, names))
    _write(takewhile(is_wanted, _rendered(site, taken)), folder)
    return True


def _take(name: str, folder: Path) -> bool:
    """A part is written by whichever process makes its folder."""
    try:
        os.mkdir(f"{folder}/{name}")  # noqa: PTH102
    except FileExistsError:
        return False
    return True


def _rendered(site: Site, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content. Taking one step for many files in a row is faster than going file by file."""
    names = iter(names)
    while batch := list(islice(names, _PARTS_AT_A_TIME)):
        outputs = [output for name in batch for output in site.parts[name]()]
        yield from [(output.path, site.render(output)) for output in outputs]


def _write(files: Iterable[tuple[str, bytes]], folder: Path) -> None:
    """With plain strings, because over tens of thousands of small files pathlib costs as much as the writing."""
    made = set()
    for name, content in files:
        path = f"{folder}/{name}"
        if (parent := path.rpartition("/")[0]) not in made and not os.path.isdir(parent):  # noqa: PTH112
            os.makedirs(parent, exist_ok=True)  # noqa: PTH103
        made.add(parent)
        try:
            with open(path, "wb", buffering=0) as file:  # noqa: PTH123
                written = file.write(content)
                while written < len(content):
                    written += file.write(content[written:])
        except OSError as error:
            error.filename = path
            raise
