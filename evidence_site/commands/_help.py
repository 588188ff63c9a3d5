"""Lays out a command's `--help`, with the options that only a CI job needs under a heading of their own."""

import click

CI_HEADING = "Options for CI jobs"


class CiOption(click.Option):
    """An option that a CI job passes, and that someone at a terminal can ignore."""


class Command(click.Command):
    """A click command whose help lists each `CiOption` apart from the everyday options."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, rows in option_sections(ctx).items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def option_sections(context: click.Context) -> dict[str, list[tuple[str, str]]]:
    """Return the spelling and the help of each option of the context's command, by the heading it stands under."""
    sections: dict[str, list[tuple[str, str]]] = {"Options": [], CI_HEADING: []}
    for option in context.command.get_params(context):
        if isinstance(option, click.Option) and (row := option.get_help_record(context)):
            sections[CI_HEADING if isinstance(option, CiOption) else "Options"].append(row)
    return {heading: rows for heading, rows in sections.items() if rows}
