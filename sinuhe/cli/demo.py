"""`sinuhe demo`."""

import shlex
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

import sinuhe
from sinuhe.cli.options import Workers
from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.resources import default_workers

_EXAMPLES = 8
_EXAMPLE_WORDS = range(5, 16)


def demo(
    corpus: Annotated[str, Option(metavar="plone|multi30k", help="multi30k is downloaded.")] = "plone",
    language: Annotated[str, Option("--to", metavar="CODE", help="For plone, the language to learn.")] = "de",
    directory: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the corpus and the model here.")
    ] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="Another place to download multi30k from.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Train on real translations, then translate held-out text through a server and its clients."""
    if corpus not in ("plone", "multi30k"):
        raise InputError(f"There is no demo corpus {corpus!r}. Use plone or multi30k.")
    with tempfile.TemporaryDirectory(prefix="sinuhe-demo-") as scratch:
        _run(corpus, language, directory or Path(scratch), mirror, workers or default_workers())
    if directory is None:
        print("\nAdd --directory DIR to keep the model, or train on your own text with `sinuhe train`.")
    else:
        print(f"\nTry your own text with: sinuhe translate {shlex.quote(str(directory / 'model'))}")


def _run(name: str, language: str, folder: Path, mirror: str | None, workers: int) -> None:
    from sinuhe import demo_data
    from sinuhe.pipeline.remote import serving
    from sinuhe.scoring import read_segments
    from sinuhe.storage.directory import ModelDirectory

    if name == "plone":
        corpus = demo_data.plone_corpus(folder / name, language)
    else:
        corpus = demo_data.multi30k_corpus(folder / name, mirror or demo_data.MULTI30K_URL)
    log.info("Training on: %s. The first run also compiles the kernels.", corpus.credit)
    model = sinuhe.train(
        folder / "model",
        source_language=corpus.source_language,
        target_language=corpus.target_language,
        source=corpus.train_source,
        target=corpus.train_target,
        dev_source=corpus.dev_source,
        dev_target=corpus.dev_target,
        workers=workers,
    )
    log.info("Starting a server and %d predict clients", workers)
    with serving(ModelDirectory(model), workers=workers) as translator:
        scores = {
            mode: sinuhe.evaluate(
                translator, corpus.test_source, corpus.test_target, mode=mode, output=folder / mode
            )
            for mode in ("beam", "vanilla")
        }
    rows = zip(*map(read_segments, (corpus.test_source, folder / "beam", corpus.test_target)), strict=True)
    for source, output, reference in [row for row in rows if len(row[0].split()) in _EXAMPLE_WORDS][
        :_EXAMPLES
    ]:
        print(f"\nSource     {source}\nSinuhe     {output}\nReference  {reference}")
    print(f"\nOn {scores['beam'].segments} held-out segments ({scores['beam'].signature}):")
    for mode, result in scores.items():
        print(f"  {mode:<8} BLEU {result.bleu:.1f}  chrF {result.chrf:.1f}")
