"""The presets by name. Each is imported when first used, so a command pays only for the active ones."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import iter_modules

from evidence_site.errors import Refused
from evidence_site.runners import builtin
from evidence_site.runners.api import Preset

GROUP = "evidence_site.runners"
# For a runner that the user defines with no preset.
CUSTOM = "custom"
ACTIVE_BY_DEFAULT = ("pytest", "go", "suite", "crate")
# Active with no table, wherever a repository has files for it.
BY_HAND = "manual"


@cache
def _entry_points() -> dict[str, EntryPoint]:
    """Ours are listed from their folders too, since an editable install's entry points are as old as the install."""
    names = [module.name for module in iter_modules(builtin.__path__)]
    ours = [EntryPoint(name, f"{builtin.__name__}.{name}:{name.capitalize()}", GROUP) for name in names]
    return {point.name: point for point in (*entry_points(group=GROUP), *ours)}


def names() -> list[str]:
    return sorted(_entry_points().keys() - {CUSTOM})


@cache
def load(name: str) -> Preset:
    point = _entry_points()[name]
    try:
        preset: Preset = point.load()()
    except (ImportError, AttributeError, TypeError) as error:
        raise Refused(f"The {name} preset, {point.value}, does not load: {error}. Reinstall its package.") from None
    return preset


def for_format(report_format: str) -> Preset:
    """The one that makes most of a report which the runner's own preset does not know."""
    native = (preset for preset in map(load, names()) if preset.native_format == report_format)
    return next(native, load(CUSTOM))
