"""`sinuhe train`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import sinuhe
from sinuhe.cli.network import Insecure, Keys
from sinuhe.cli.options import Cluster, Workers
from sinuhe.cli.running import files_option
from sinuhe.progress import log
from sinuhe.settings import SWITCHES


def _file(description: str) -> Any:
    return Option(metavar="FILE", help=description)


def train(
    model: Annotated[Path, Argument(help="The model's directory. An unfinished model is continued.")],
    source_language: Annotated[str | None, Option("--from", metavar="CODE", help="Such as de.")] = None,
    target_language: Annotated[str | None, Option("--to", metavar="CODE", help="Such as en.")] = None,
    source: Annotated[Path | None, _file("Source text, a segment to a line.")] = None,
    target: Annotated[Path | None, _file("Its translation, line for line.")] = None,
    corpus: Annotated[list[Path] | None, files_option("PO, TMX, XLIFF, TSV or CSV files.")] = None,
    background: Annotated[list[Path] | None, files_option("Other people's pairs, to fill gaps.")] = None,
    word_list: Annotated[
        list[Path] | None, files_option("Dictionaries, for words that the corpus lacks.")
    ] = None,
    dev_source: Annotated[Path | None, _file("Text to tune on; else some of the corpus is held out.")] = None,
    dev_target: Annotated[Path | None, _file("Its translation.")] = None,
    no_clean: Annotated[
        bool, Option("--no-clean", help="Keep pairs that look misaligned, untranslated or foreign.")
    ] = False,
    tokenized: Annotated[bool | None, Option("--tokenized", help="Only split text on white space.")] = None,
    alignments: Annotated[Path | None, _file("Pharaoh links for the corpus; needs --tokenized.")] = None,
    lm: Annotated[Path | None, _file("An ARPA language model to use instead of estimating one.")] = None,
    monolingual_source: Annotated[Path | None, _file("More source text, for the embeddings.")] = None,
    monolingual_target: Annotated[Path | None, _file("More target text, for fluency and embeddings.")] = None,
    source_vectors: Annotated[Path | None, _file("Word vectors to use instead of training them.")] = None,
    target_vectors: Annotated[Path | None, _file("The same for the target language.")] = None,
    dictionary: Annotated[Path | None, _file("Word pairs to map the vectors with.")] = None,
    no_embeddings: Annotated[bool, Option("--no-embeddings", help="Leave the embed stage out.")] = False,
    encoding: Annotated[str | None, Option(help="The encoding of plain files. [default: UTF-8]")] = None,
    preset: Annotated[str | None, Option(metavar="fast|best|neural", help="[default: fast]")] = None,
    transformer_minutes: Annotated[
        float | None, Option(help="CPU minutes for the Transformer of --preset neural. [default: 60 or more]")
    ] = None,
    seed: Annotated[int | None, Option(help="With --workers 1 it fixes the model. [default: 1]")] = None,
    lm_order: Annotated[int | None, Option(help="[default: 5]")] = None,
    lm_prune: Annotated[
        str | None,
        Option(
            metavar="COUNTS", help="Drop n-grams seen at most so often, by order: 0,0,1. [default: by size]"
        ),
    ] = None,
    min_count: Annotated[int | None, Option(help="Keep biphrases seen this often. [default: 2]")] = None,
    max_translations: Annotated[int | None, Option(help="For each source phrase. [default: 20]")] = None,
    singleton_length: Annotated[
        int | None, Option(help="Also keep rarer biphrases up to this length. [default: 4, or 1 if large]")
    ] = None,
    no_context_features: Annotated[
        bool, Option("--no-context-features", help="For a smaller model.")
    ] = False,
    prior: Annotated[str | None, Option(help="gaussian (default), scaled-gaussian, l1 or none.")] = None,
    prior_variance: Annotated[float | None, Option(help="Of the Gaussian priors. [default: 1]")] = None,
    l1_strength: Annotated[float | None, Option(help="Of the L1 prior. [default: 0.1]")] = None,
    schedule: Annotated[str | None, Option(help="adagrad (default) or inverse-time.")] = None,
    learning_rate: Annotated[float | None, Option(help="[default: the schedule's own]")] = None,
    batch_size: Annotated[
        int | None, Option(help="Sentences for each local step. [default: 64 to 1,024]")
    ] = None,
    epochs: Annotated[int | None, Option(help="At most. [default: 10]")] = None,
    workers: Workers = None,
    memory: Annotated[str, Option(metavar="SIZE", help="For all of training's processes together.")] = "4G",
    cluster: Cluster = None,
    shards: Annotated[
        int | None, Option(help="Servers to split the weights over. [default: 1, or what a cluster needs]")
    ] = None,
    bind: Annotated[str | None, Option(metavar="ENDPOINT", help="Let other clients join here.")] = None,
    keys: Keys = None,
    insecure: Insecure = False,
    until: Annotated[
        str | None,
        Option(metavar="STAGE", help="Stop after prepare, align, extract, embed, lm, weights, transformer."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the model that is there.")] = False,
) -> None:
    """Train a model on parallel text."""
    options = dict(locals())
    for setting in SWITCHES:
        options[setting] = False if options.pop(f"no_{setting}") else None
    try:
        sinuhe.train(**options)
    except KeyboardInterrupt:
        log.info("Interrupted. The same command goes on from the last finished stage.")
        raise
    name = shlex.quote(str(model))
    if until in (None, "tune"):
        log.info("The model is ready. Use it with: sinuhe translate %s", name)
    else:
        log.info("Stopped after the %s stage. Go on with: sinuhe train %s", until, name)
