"""Writes the site into a temporary folder and swaps it in, so that a failed build leaves the previous site whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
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
    """Write the site below `out`, and return the path of its overview page.

    `data` gets a copy of evidence.json, and `export` one of the single-file HTML report.
    """
    target = out / SITE_FOLDER
    for name in (TEMPLATES, STATIC, CONTENT):
        if target.resolve().is_relative_to((root / name).resolve()):
            raise Refused(f"{target} is inside {name}, which the site is built from. Name another folder.")

    with replacing_folder(target, is_generated_site) as folder:
        names = with_progress([*site.parts], "Pages", len(site.parts))
        _write(_rendered(site, names), without_length_limit(folder))
        copies = {data: site.contents.evidence_json} | ({export: site.export} if export else {})
        # A kill around the swap then leaves a copy missing, and never one that is greener than the site.
        for copy in copies:
            copy.unlink(missing_ok=True)
    for copy, content in copies.items():
        write_atomically(copy, content)
    with suppress(FileExistsError), (out / INDEX).open("xb") as front_page:
        front_page.write(_FRONT_PAGE.encode())
    return target / INDEX


def _rendered(site: Site, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Render the named parts of the site, and yield each file's path and content. Batches are faster."""
    names = iter(names)
    while batch := list(islice(names, _PARTS_AT_A_TIME)):
        outputs = [output for name in batch for output in site.parts[name]()]
        yield from [(output.path, site.render(output)) for output in outputs]


def _write(files: Iterable[tuple[str, bytes]], folder: Path) -> None:
    """Write files into `folder`. It uses plain strings for paths, because pathlib would double the time for a large
    site.
    """
    made = {str(folder)}

    def make_folder(path: str) -> None:
        if path not in made:
            make_folder(path.rpartition("/")[0])
            # Two names can be one folder on a disk that ignores case.
            with suppress(FileExistsError):
                os.mkdir(path)  # noqa: PTH102
            made.add(path)

    for name, content in files:
        path = f"{folder}/{name}"
        make_folder(path.rpartition("/")[0])
        try:
            with open(path, "wb", buffering=0) as file:  # noqa: PTH123
                written = file.write(content)
                while written < len(content):
                    written += file.write(content[written:])
        except OSError as error:
            error.filename = path
            raise
