"""The train client. It enrols, works in rounds, and enrols again whenever training goes back."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from sinuhe.biphrases.stored import PACKED_TABLE
from sinuhe.errors import InputError
from sinuhe.model.objective import Objective
from sinuhe.progress import log
from sinuhe.wire.connection import Connection, Unreachable
from sinuhe.wire.messages import Message, Refusal
from sinuhe_clients.assignment import Assignment
from sinuhe_clients.cache import fetch_model, read_offer
from sinuhe_clients.rounds import LONGEST_REST, SHORTEST_REST, Rounds

_SHARD_PATIENCE = 4.0
_HANDSHAKE_SECONDS = 3.0
_SECONDS_BEFORE_WARNING = 5.0


def train(assignment: Assignment, report_working: Callable[[], None]) -> None:
    """Until the weights are trained."""
    with assignment.connect() as server:
        objective, waited = None, 0.0
        while (enrolment := server.ask("enrol", client=assignment.name)).kind != "trained":
            if objective is None:
                directory = fetch_model(server, assignment, read_offer(server.ask("offer")), (PACKED_TABLE,))
                objective = Objective(directory)
            elif enrolment.kind == "enrolled":
                with _until_interrupted(server, enrolment, assignment.name) as shards:
                    Rounds(shards, enrolment, assignment.name, objective, directory.settings).run(
                        report_working
                    )
                waited = 0.0
                time.sleep(10 * SHORTEST_REST)
            else:
                time.sleep(LONGEST_REST)
                waited += LONGEST_REST
                if waited > _SECONDS_BEFORE_WARNING and (reason := enrolment.name("reason")):
                    log.warning("The server says: %s", reason)
                    waited = -math.inf


@contextmanager
def _until_interrupted(server: Connection, enrolment: Message, name: str) -> Iterator[list[Connection]]:
    """Whatever is in hand then is dropped: the server will lease it again."""
    with ExitStack() as stack:
        shards = [stack.enter_context(server)]

        def check_generation() -> None:
            """The first server is the first to know that a silent shard was started again."""
            if server.ask("enrol", client=name).fields.get("generation") != enrolment.name("generation"):
                raise Refusal("restarted", "Training went back to a checkpoint.")

        for endpoint in enrolment.list_of("shards", str):
            shard = Connection(endpoint, server.security, patience=_SHARD_PATIENCE, model=server.model)
            shard.on_silence = check_generation
            shards.append(stack.enter_context(shard))
        try:
            yield shards
        except Refusal as refusal:
            if refusal.reason != "restarted":
                raise
        except Unreachable as silence:
            if silence.connection is server:
                raise
            _complain(shards, silence.connection, name)


def _complain(shards: list[Connection], silent: Connection, name: str) -> None:
    """Find out why a shard is silent. One that turns our key away will go on doing so."""
    server, number = shards[0], shards.index(silent) + 1
    server.close()
    try:
        silent.shake_hands(_HANDSHAKE_SECONDS)
    except Unreachable:
        text = f"Shard {number}/{len(shards)} cannot be reached at {silent.endpoint}. "
        text += "Check that it runs, its --bind, and the firewall."
        log.warning("%s", text)
        server.ask("complain", client=name, shard=number, text=text[:300])
    except InputError as error:
        text = f"Shard {number}/{len(shards)} turns this client away. {error}"
        server.ask("complain", client=name, shard=number, text=text[:300])
        raise InputError(text) from None
