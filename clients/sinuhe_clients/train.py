"""The train client. It enrols, works in rounds, and enrols again whenever training goes back."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from sinuhe.biphrases.stored import PACKED_TABLE
from sinuhe.model.objective import Objective
from sinuhe.wire.connection import Connection, Unreachable
from sinuhe.wire.messages import Message, Refusal
from sinuhe_clients.assignment import Assignment
from sinuhe_clients.cache import fetch_model, read_offer
from sinuhe_clients.rounds import LONGEST_REST, SHORTEST_REST, Rounds

_SHARD_PATIENCE = 4.0  # then the first server is asked where the shards are now


def train(assignment: Assignment, report_working: Callable[[], None]) -> None:
    """Until the weights are trained."""
    with assignment.connect() as server:
        objective = None
        while (enrolment := server.ask("enrol", client=assignment.name)).kind != "trained":
            if objective is None:
                directory = fetch_model(server, assignment, read_offer(server.ask("offer")), (PACKED_TABLE,))
                objective = Objective(directory)
            elif enrolment.kind == "enrolled":
                with _until_interrupted(server, enrolment) as shards:
                    Rounds(shards, enrolment, assignment.name, objective, directory.settings).run(
                        report_working
                    )
                time.sleep(10 * SHORTEST_REST)
            else:
                time.sleep(LONGEST_REST)


@contextmanager
def _until_interrupted(server: Connection, enrolment: Message) -> Iterator[list[Connection]]:
    """Whatever is in hand then is dropped: the server will lease it again."""
    with ExitStack() as stack:
        shards = [stack.enter_context(server)]
        for endpoint in enrolment.list_of("shards", str):
            shard = Connection(endpoint, server.security, patience=_SHARD_PATIENCE, model=server.model)
            shards.append(stack.enter_context(shard))
        try:
            yield shards
        except Refusal as refusal:
            if refusal.reason != "restarted":
                raise
        except Unreachable as silence:
            if silence.connection is server:
                raise
