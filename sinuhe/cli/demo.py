"""`sinuhe demo`."""

import shlex
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import sinuhe
from sinuhe.cli.options import Workers
from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.tasks.resources import default_workers

if TYPE_CHECKING:
    from sinuhe.cli.demo_data import DemoCorpus

_EXAMPLES = 8
_EXAMPLE_WORDS = range(5, 16)


def demo(
    corpus: Annotated[str, Option(metavar="plone|multi30k", help="multi30k is downloaded.")] = "plone",
    language: Annotated[
        str | None, Option("--to", metavar="CODE", help="For plone, the language to learn. [default: de]")
    ] = None,
    directory: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the corpus and the model here.")
    ] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="Another place to download multi30k from.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Train on real translations, then translate held-out text through a server and its clients."""
    from sinuhe.cli import demo_data

    workers = default_workers() if workers is None else workers
    if workers < 1:
        raise InputError(f"--workers is {workers}. Use 1 or more.")
    if corpus not in ("plone", "multi30k"):
        raise InputError(f"There is no demo corpus {corpus!r}. Use plone or multi30k.")
    if corpus == "multi30k" and language not in (None, "en"):
        raise InputError("The multi30k demo translates German to English. Leave --to out.")
    with tempfile.TemporaryDirectory(prefix="sinuhe-demo-") as scratch:
        if corpus == "plone":
            folder = (directory or Path(scratch)) / f"plone-{language or 'de'}"
            files = demo_data.plone_corpus(folder, language or "de")
        else:
            folder = (directory or Path(scratch)) / corpus
            files = demo_data.multi30k_corpus(folder, mirror or demo_data.MULTI30K_URL)
        _train(files, folder / "model", workers)
        _test(files, folder, workers)
    if directory is None:
        print("\nAdd --directory DIR to keep the model, or train on your own text with `sinuhe train`.")
    else:
        print(f"\nTry your own text with: sinuhe translate {shlex.quote(str(folder / 'model'))}")


def _train(corpus: "DemoCorpus", model: Path, workers: int) -> None:
    from sinuhe.train.resuming import is_finished

    log.info("Corpus: %s.", corpus.credit)
    if is_finished(model):
        log.info("Using the model that an earlier run left in %s", model)
        return
    log.info(
        "Training from %s to %s. The first run also compiles the kernels, which takes a minute.",
        corpus.source_language,
        corpus.target_language,
    )
    sinuhe.train(
        model,
        source_language=corpus.source_language,
        target_language=corpus.target_language,
        source=corpus.train_source,
        target=corpus.train_target,
        dev_source=corpus.dev_source,
        dev_target=corpus.dev_target,
        workers=workers,
    )


def _test(corpus: "DemoCorpus", folder: Path, workers: int) -> None:
    from sinuhe.evaluate.test_sets import read_segments
    from sinuhe.storage.directory import ModelDirectory
    from sinuhe.storage.lines import TextFile
    from sinuhe.translate.remote import serving

    outputs = {mode: folder / f"{mode}.{corpus.target_language}" for mode in ("beam", "vanilla")}
    log.info("Starting a server and its predict clients, to translate the test set")
    with serving(ModelDirectory(folder / "model"), workers=workers) as translator:
        scores = {
            mode: sinuhe.evaluate(translator, corpus.test_source, corpus.test_target, mode=mode, output=path)
            for mode, path in outputs.items()
        }
    paths = corpus.test_source, outputs["beam"], corpus.test_target
    rows = zip(*(read_segments(TextFile(path)) for path in paths), strict=True)
    examples = [row for row in rows if len(row[0].split()) in _EXAMPLE_WORDS]
    for source, output, reference in examples[:_EXAMPLES]:
        print(f"\nSource     {source}\nSinuhe     {output}\nReference  {reference}")
    print(f"\nOn {scores['beam'].segments:,} segments that training never saw:")
    for mode, result in scores.items():
        print(f"  {mode + ' decoder':<16} BLEU {result.bleu:.1f}  chrF {result.chrf:.1f}")
    print(f"  sacreBLEU signature: {scores['beam'].signature}")
