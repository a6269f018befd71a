"""`sinuhe status`, `keygen` and `plot`, and the options of every command that opens a socket."""

import json
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sinuhe.cli.options import AsJson

Server = Annotated[str, Option("--server", metavar="ENDPOINT", help="The address of a sinuhe-server.")]
Keys = Annotated[Path | None, Option("--keys", metavar="DIR", help="Keys from `sinuhe keygen`.")]
Insecure = Annotated[bool, Option("--insecure", help="Allow an address off loopback without keys.")]
Wait = Annotated[float, Option(min=0.1, metavar="SECONDS", help="How long to look for the server at first.")]
Patience = Annotated[
    float, Option(min=1, metavar="SECONDS", help="How long to wait for a server that has gone away.")
]
Parent = Annotated[int | None, Option(hidden=True)]  # a process to end with

_STATUS_PATIENCE = 30.0


def status(
    server: Server,
    keys: Keys = None,
    insecure: Insecure = False,
    as_json: AsJson = False,
) -> None:
    """Show a server's clients, throughput, staleness, held-out likelihood and time left."""
    from sinuhe.wire.connection import Connection
    from sinuhe.wire.keys import Security

    with Connection(server, Security(keys, insecure), patience=_STATUS_PATIENCE) as connection:
        connection.greet()
        report = connection.ask("status").field("status", dict)
    if as_json:
        print(json.dumps(report))
        return
    for label, text in _status_rows(report):
        print(f"{label:<18}{text}")


def keygen(
    directory: Annotated[Path, Argument(metavar="DIR")],
    client: Annotated[
        str | None, Option(metavar="NAME", help="Admit one more client, with a key of its own, to DIR.")
    ] = None,
) -> None:
    """Make the keys that a server and its clients need off loopback."""
    from sinuhe.wire.keys import add_client, generate_keys

    if client:
        print(f"Copy {add_client(directory, client)} to the client's machine, and pass it as --keys.")
    else:
        generate_keys(directory)
        print(f"Pass --keys {directory} to servers. Clients need only its server.key and client.key_secret.")


def plot(
    model: Annotated[Path, Argument()],
    output: Annotated[Path, Option("--output", "-o", help="A .png, .svg or .pdf file.")] = Path(
        "learning-curve.png"
    ),
) -> None:
    """Draw the learning curve from a model's metrics log, during training or after it."""
    from sinuhe.storage.directory import ModelDirectory
    from sinuhe.storage.metrics import plot_learning_curve

    plot_learning_curve(ModelDirectory(model).root, output)
    print(output)


def _status_rows(report: dict[str, Any]) -> list[tuple[str, str]]:
    rows = [("Model", f"{report['source_language']} to {report['target_language']}, {report['state']}")]
    if report["state"] == "training":
        rows += _training_rows(report)
    if scores := [f"{score:.3f}" for score in report["held_out_log_likelihoods"] if score is not None]:
        rows.append(("Held out", f"{', '.join(scores)} (log-likelihood a sentence, by epoch)"))
    for role in ("train", "predict"):
        clients = [client for client in report["clients"] if client["role"] == role]
        speed = report[f"{role}_sentences_per_second"]
        rows.append((f"{role.title()} clients", f"{len(clients)}, at {speed:,.0f} sentences a second"))
        rows += [("", f"{client['name']}  {client['sentences']:,} sentences") for client in clients]
    return [*rows, ("Refused messages", f"{report['refused_messages']:,}")]


def _training_rows(report: dict[str, Any]) -> list[tuple[str, str]]:
    epoch = f"{report['epoch']} of at most {report['max_epochs']}"
    left = "unknown until clients work"
    if report["seconds_left_in_epoch"] is not None:
        in_epoch, at_most = (
            timedelta(seconds=round(report[f"seconds_left_{k}"])) for k in ("in_epoch", "at_most")
        )
        left = f"{in_epoch} in this epoch, at most {at_most} in all"
    missing = ", ".join(map(str, report["missing_shards"]))
    return [
        ("Epoch", f"{epoch}: {report['sentences_done']:,} of {report['sentences']:,} sentences"),
        ("Time left", left),
        (
            "Staleness",
            f"{report['mean_staleness']:.1f} updates on average, {report['max_staleness']} at most",
        ),
        ("Shards", f"{report['shards']}" + (f", waiting for {missing}" if missing else "")),
    ]
