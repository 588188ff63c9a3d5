"""Look up presets, the built-in or installed support for each test tool, by name.

Each is imported on first use, so a command loads only the active ones.
"""

from functools import cache
from pathlib import Path
from pkgutil import iter_modules, resolve_name

from evidence_site.model.errors import Refused
from evidence_site.runners.api import Preset

GROUP = "evidence_site.runners"
# For a runner that the user defines with no preset.
CUSTOM = "custom"
ACTIVE_BY_DEFAULT = ("pytest", "go", "suite", "crate")
# Active with no table, wherever a repository has files for it.
BY_HAND = "manual"


_OURS = {
    module.name: f"{__package__}.builtin.{module.name}:{module.name.capitalize()}"
    for module in iter_modules([str(Path(__file__).with_name("builtin"))])
}


@cache
def _installed() -> dict[str, str]:
    """Map the name of each test-runner adapter (preset) that an installed package registers to its `module:class`
    reference.

    This reads every package's metadata, which is slow, so the built-in presets are looked up by folder first.
    """
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=GROUP)}


def names() -> list[str]:
    """Return the names of all the test-runner adapters (presets) that a user can choose."""
    return sorted({*_OURS, *_installed()} - {CUSTOM})


def exists(name: str) -> bool:
    return name != CUSTOM and (name in _OURS or name in _installed())


@cache
def load(name: str) -> Preset:
    """Import the test-runner adapter (preset) with this name and return its one instance. Raise `Refused` if it does
    not load.
    """
    place = _OURS.get(name) or _installed()[name]
    try:
        preset: Preset = resolve_name(place)()
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise Refused(f"The {name} preset, {place}, does not load: {error}. Reinstall its package.") from None
    return preset


def for_format(report_format: str) -> Preset:
    """Return the test-runner adapter that best understands a report format, for a runner whose own adapter does not
    read it.
    """
    native = (preset for preset in map(load, names()) if preset.native_format == report_format)
    return next(native, load(CUSTOM))
