"""One worker process. Its standard output tells the supervisor how it fares."""

import functools
import json
import logging
import os
import signal
import sys

from sinuhe.errors import InputError, SinuheError
from sinuhe.tasks.orphans import exit_with_parent
from sinuhe_clients.assignment import WORKING, Assignment


def main(parent: str, assignment_json: str) -> None:
    exit_with_parent(int(parent))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the supervisor's to act on
    logging.basicConfig(format="warning: %(message)s")
    assignment = Assignment(*json.loads(assignment_json))
    to_supervisor = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever a library prints must not look like a report
    report_working = functools.cache(lambda: print(WORKING, file=to_supervisor))
    try:
        if assignment.role == "train":
            from sinuhe_clients.train import train

            train(assignment, report_working)
        else:
            from sinuhe_clients.predict import predict

            predict(assignment, report_working)
    except (SinuheError, OSError) as error:
        print(json.dumps(str(error)), file=to_supervisor)
        sys.exit(2 if isinstance(error, InputError) else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
