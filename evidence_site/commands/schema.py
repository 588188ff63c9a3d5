"""The `schema` command, which prints a JSON Schema."""

import click

from evidence_site.catalog.schemas import MODELS, schema_text
from evidence_site.commands._options import examples
from evidence_site.commands._output import note, print_json


@click.command(epilog=examples("schema claims > .evidence/schemas/claims.json", "schema config", "schema"))
@click.argument("name", required=False)
def schema(name: str | None) -> None:
    """Print the JSON Schema of a file or an answer, or list the names.

    Those of `claims`, `subjects` and `config` are for editors.
    """
    if name is None:
        note("\n".join(MODELS))
    else:
        print_json(schema_text(name))
