"""`tosa-schema explain`."""

import click

from tosa_schema.cli.console import say
from tosa_schema.validator import explain as rules


@click.command()
@click.argument("code", required=False)
def explain(code: str | None) -> None:
    """Explain a diagnostic code or an operator, or list all codes."""
    if code is not None:
        say(rules.explain(code).rstrip())
        return
    summaries = rules.summaries()
    width = max(map(len, summaries))
    say("\n".join(f"{name:{width}}  {summary}" for name, summary in summaries.items()))
