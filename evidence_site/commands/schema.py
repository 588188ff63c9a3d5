"""The `schema` command, which prints a JSON Schema."""

import click

from evidence_site.catalog.schemas import MODELS, schema_text
from evidence_site.commands._options import examples
from evidence_site.commands._output import note, print_json


@click.command(epilog=examples("schema claims > .evidence/schemas/claims.json", "schema config", "schema"))
@click.argument("name", required=False)
def schema(name: str | None) -> None:
    """Print the JSON Schema of one of evidence-site's files or JSON answers.

    Without a NAME, it lists the names. Give the schemas `claims`, `subjects` and `config` to your editor, and it will
    complete and explain the keys of those files.
    """
    if name is None:
        note("\n".join(MODELS))
    else:
        print_json(schema_text(name))
