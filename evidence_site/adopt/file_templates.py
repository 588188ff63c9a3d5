"""Fills in the templates of the files that `init` writes."""

import json
import shlex

import jinja2


def render(name: str, package: str | None = None, **values: object) -> str:
    """Render the Jinja template NAME.jinja, from beside the module `package` or else from adopt/templates."""
    # The usual delimiters are GitHub's too.
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "") if package else jinja2.PackageLoader(__package__),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    # A JSON string or list means the same in YAML and in TOML.
    environment.filters.update(quoted=lambda value: json.dumps(value, ensure_ascii=False), shell=shlex.quote)
    return environment.get_template(f"{name}.jinja").render(**values)
