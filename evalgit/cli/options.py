"""Options that several commands share."""

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone on stdout.")
junit_option = click.option(
    "--junit", type=click.Path(dir_okay=False), metavar="FILE", help="Also write JUnit XML."
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "github"], case_sensitive=False),
    default="text",
    help="github adds annotations and a step summary.",
)
