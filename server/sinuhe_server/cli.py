"""The `sinuhe-server` command."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sinuhe.cli.network import Insecure, Keys, Parent, Patience, Wait
from sinuhe.cli.running import new_app, run
from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.storage.directory import ModelDirectory, locked
from sinuhe.tasks.orphans import exit_with_parent
from sinuhe.wire.connection import FIRST_CONTACT_SECONDS, PATIENCE_SECONDS, Connection
from sinuhe.wire.endpoints import DEFAULT_ENDPOINT, Endpoint, own_host_towards
from sinuhe.wire.keys import Security
from sinuhe.wire.listener import Listener
from sinuhe_server.options import ServerOptions

app = new_app("The parameter server.")


@app.command()
def serve(
    model: Annotated[Path, Argument(help="The model; for a further shard, a directory for its checkpoints.")],
    bind: Annotated[
        str | None, Option(metavar="ENDPOINT", help=f"Where to listen [default: {DEFAULT_ENDPOINT}].")
    ] = None,
    epochs: Annotated[int | None, Option(min=1, help="The most epochs [default: the model's].")] = None,
    shard: Annotated[str, Option(metavar="K/N", help="Hold the Kth of N shares of the weights.")] = "1/1",
    join: Annotated[str | None, Option(metavar="ENDPOINT", help="The server of shard 1/N.")] = None,
    exit_when_trained: Annotated[bool, Option("--exit-when-trained", help="Do not go on serving.")] = False,
    workers: Annotated[
        int, Option(min=1, help="How many train workers to expect. More get smaller batches.")
    ] = ServerOptions.workers,
    keys: Keys = None,
    insecure: Insecure = False,
    min_gain: Annotated[
        float, Option(help="Stop when an epoch raises held-out log-likelihood by less than this share.")
    ] = ServerOptions.min_gain,
    max_staleness: Annotated[
        int, Option(min=1, help="Redo a batch if more updates than this came between its weights and it.")
    ] = ServerOptions.max_staleness,
    checkpoint_seconds: Annotated[
        float, Option(min=0, help="Time between checkpoints within an epoch.")
    ] = ServerOptions.checkpoint_seconds,
    lease_seconds: Annotated[
        float, Option(min=1, help="Silence after which a client counts as gone.")
    ] = ServerOptions.lease_seconds,
    audit: Annotated[
        Path | None, Option(help="Append 'step epoch batch staleness' to this file for each update.")
    ] = None,
    wait: Wait = FIRST_CONTACT_SECONDS,
    patience: Patience = PATIENCE_SECONDS,
    parent: Parent = None,
) -> None:
    """Train MODEL's weights with train clients, and pass text to predict clients. Prints its address."""
    if parent:
        exit_with_parent(parent)
    index, shards = _parse_shard(shard, join)
    options = ServerOptions(
        security=Security(keys, insecure),
        shards=shards,
        workers=workers,
        epochs=epochs,
        min_gain=min_gain,
        max_staleness=max_staleness,
        checkpoint_seconds=checkpoint_seconds,
        lease_seconds=lease_seconds,
        exit_when_trained=exit_when_trained,
        audit=audit,
    )
    if join:
        try:
            first = Connection(join, options.security.as_server(), patience=patience)
            first.greet(wait)
        except InputError as error:
            raise InputError(f"Shard {shard} cannot join. {error}") from None
        _run_member(model, index, first, bind, options)
    else:
        _run_first(model, bind or DEFAULT_ENDPOINT, options)


def _parse_shard(shard: str, join: str | None) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,3})/([0-9]{1,3})", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--shard is {shard!r}. Write K/N with K from 1 to N, such as 2/4.")
    if (int(match[1]) > 1) != bool(join):
        raise InputError("Shard 1/N runs without --join. Give its address as --join to shards 2/N and up.")
    return int(match[1]) - 1, int(match[2])


def _run_first(model: Path, bind: str, options: ServerOptions) -> None:
    from sinuhe_server.server import Server

    directory = ModelDirectory(model)
    directory.require("extract")
    with Listener(bind, options.security) as listener:
        _announce(listener)
        Server(directory, listener, options).run()


def _run_member(root: Path, index: int, first: Connection, bind: str | None, options: ServerOptions) -> None:
    from sinuhe_server.member import Member

    root.mkdir(parents=True, exist_ok=True)
    bind = bind or str(Endpoint(own_host_towards(first.endpoint), 0))
    with locked(root, f".shard-{index + 1}.lock"), Listener(bind, options.security) as listener:
        _announce(listener)
        Member(root, index, first, listener, options).run()


def _announce(listener: Listener) -> None:
    print(listener.endpoint, flush=True)
    log.info("Listening on %s.", listener.endpoint)


def main() -> None:
    run(app)
