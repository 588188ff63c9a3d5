"""Support for RSpec. `run` injects our listener, and `record` reads the reports of rspec_junit_formatter."""

import re
from collections.abc import Iterator, Sequence

from evidence_site.model.paths import ROOT
from evidence_site.runners.api import NESTING, Detected, Folder, Preset, Runner, Setup, Snapshot, escape


class Rspec(Preset):
    """The test-runner adapter that runs RSpec and reads its reports."""

    tests = ("**/*_spec.rb",)
    support = (
        "spec/**/*.rb",
        "**/spec/support/**",
        "**/spec/factories/**",
        "**/spec/cassettes/**",
        "**/*spec_helper.rb",
        "**/rails_helper.rb",
        "**/.rspec",
    )
    markers = (".rspec", "Gemfile")
    environment = (*markers, "Gemfile.lock", "*.gemspec", ".ruby-version")
    leftovers = (".rspec_status",)
    lock_file = "Gemfile.lock"
    formats = flat_formats = ("junit", "ctrf")
    writes = "cases"
    command = ("rspec",)
    reporter = "listener.rb"
    reporting = ("--require={reporter}",)
    filter_options = ("-e", "--example", "-E", "--example-matches", "-t", "--tag", "--only-failures")
    outlined = True

    def detect(self, sources: Snapshot) -> list[Detected]:
        return super().detect(sources) or ([Detected(ROOT)] if sources.files.matching("spec/**/*_spec.rb") else [])

    def setup(self, runner: Runner, root: Folder) -> Setup:
        setup, pinned = root.installing("Gemfile", "Gemfile.lock", "bundle install"), root.nearest(".ruby-version")
        setup.commands = setup.commands or ["gem install rspec"]
        setup.action, setup.image = "ruby/setup-ruby@v1", "ruby:3"
        setup.action_inputs = {"working-directory": pinned.path} if pinned else {"ruby-version": "3.4"}
        return setup

    def usual_command(self, runner: Runner, sources: Snapshot) -> Sequence[str]:
        return ("bundle", "exec", "rspec") if runner.from_root("Gemfile") in sources.files else self.command

    def spellings(self, path: str, name: str) -> Iterator[str]:
        """Yield other forms of an example's name, including RSpec's own, with no space before `#method`."""
        yield from super().spellings(path, name)
        yield re.sub(r" > (?=[#.]|::)", "", name).replace(NESTING, " ")

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        words = [runner.argument(path)]
        if not case:
            return words
        name, outline = self.real_name(path, case, sources), self.outline(path, sources)
        found = outline.find(name) if outline else []
        ending = "[ #.:]" if found and all(declared.is_group for declared in found) else r"\z"
        return [*words, "-E", r"\A" + "(?: > | ?)".join(map(escape, name.split(NESTING))) + ending]
