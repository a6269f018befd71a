"""The bytes and CPU time of the weights stage, for each sentence of each epoch. Needs Linux.

It runs `sinuhe train` in a network of its own, and counts all that crosses loopback, TCP's headers included.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
from cluster_common import untrained_copy
from cluster_namespaces import isolate

from sinuhe.storage.metrics import read_epochs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="trained at least until lm; it is left as it is")
    parser.add_argument("--workers", default="2")
    parser.add_argument("--keep", type=Path, help="a new directory for the trained copy")
    options = parser.parse_args()
    isolate()
    with tempfile.TemporaryDirectory() as folder:
        root = untrained_copy(options.model, options.keep or Path(folder, "model"))
        command = ["-m", "sinuhe", "train", str(root), "--workers", options.workers, "--until", "weights"]
        subprocess.run([sys.executable, *command], check=True)
        epochs = read_epochs(root)
    sentences = sum(epoch["sentences"] for epoch in epochs)
    traffic = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    print(f"Held-out log-likelihood: {[round(epoch['held_out_log_likelihood'], 3) for epoch in epochs]}")
    print(f"Bytes a training sentence: {traffic / sentences:,.0f}")
    for side in ("client", "server"):
        seconds = sum(epoch[f"{side}_cpu_seconds"] for epoch in epochs)
        print(f"CPU microseconds a sentence, {side}: {seconds / sentences * 1e6:.0f}")
    print(f"CPU seconds in all: {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]):.1f}")


if __name__ == "__main__":
    main()
