"""The `lmscore` command."""

import typer

from lmscore.cli import serving

app = typer.Typer(
    help="Train n-gram models and grammars, and score, rank and parse with them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serving.serve)
app.command("compile")(serving.compile_kernels)
app.command()(serving.openapi)
