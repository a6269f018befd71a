"""The `sinuhe` command."""

from sinuhe.cli import embed
from sinuhe.cli.demo import demo
from sinuhe.cli.explain import explain
from sinuhe.cli.export import export
from sinuhe.cli.info import info
from sinuhe.cli.network import keygen, plot, status
from sinuhe.cli.running import new_app, run
from sinuhe.cli.score import score
from sinuhe.cli.serve import serve
from sinuhe.cli.teach import teach
from sinuhe.cli.train import train
from sinuhe.cli.translate import evaluate, translate

app = new_app("Phrase-based machine translation. Start with `sinuhe demo`.")
for command in (
    demo,
    train,
    translate,
    evaluate,
    score,
    explain,
    teach,
    serve,
    export,
    info,
    status,
    plot,
    keygen,
):
    app.command()(command)
app.add_typer(embed.app, name="embed")


def main() -> None:
    run(app)
