"""`sinuhe embed`: train word vectors, map two languages into one space, and translate words in it."""

import json
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from sinuhe.cli.running import new_app
from sinuhe.errors import InputError
from sinuhe.progress import log, progress
from sinuhe.storage.lines import TextFile

if TYPE_CHECKING:
    from sinuhe.embeddings import Retrieval, Vectors

app = new_app("Train word vectors, map two languages into one space, and translate words in it.")

SourceFile = Annotated[
    Path, Argument(metavar="SRC.vec", help="Source vectors: word2vec, fastText .vec or GloVe.")
]
TargetFile = Annotated[Path, Argument(metavar="TRG.vec", help="Target vectors.")]
MaxWords = Annotated[int, Option(min=1, help="Read only this many rows of each vector file.")]
Encoding = Annotated[str, Option(help="Of every input file.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1)]
RetrievalName = Annotated[Literal["nn", "invnn", "invsoftmax", "csls"], Option("--retrieval")]
InverseTemperature = Annotated[float | None, Option(help="Of invsoftmax.  [default: 1]")]
TuneOn = Annotated[Path | None, Option(help="A training dictionary to tune the inverse temperature on.")]
Neighbourhood = Annotated[int, Option(help="Of csls.")]
Dewhitening = Annotated[Literal["source", "target", "none"] | None, Option(help="Whose variance to restore.")]
Reweighting = Annotated[float | None, Option(help="The exponent of the singular values; 0 for none.")]
Method = Literal["proposed", "orthogonal", "mikolov", "shigeto", "faruqui", "xing", "zhang", "smith"]


@app.command("map")
def map_vectors(
    source_file: SourceFile,
    target_file: TargetFile,
    source_output: Annotated[Path, Argument(metavar="OUT_SRC.vec", help="word2vec text, or binary if .bin.")],
    target_output: Annotated[Path, Argument(metavar="OUT_TRG.vec")],
    dictionary: Annotated[Path | None, Option(help="A word and its translation on each line.")] = None,
    identical: Annotated[bool, Option("--identical", help="Seed with the words spelled alike.")] = False,
    numerals: Annotated[bool, Option("--numerals", help="Seed with the numerals of both languages.")] = False,
    self_learning: Annotated[
        bool | None, Option(help="Grow the seed.  [default: if no --dictionary]")
    ] = None,
    method: Annotated[Method, Option(help="The steps to take; the options below change them.")] = "proposed",
    normalize: Annotated[str | None, Option(help="Steps in order, like unit,center; or none.")] = None,
    whitening: Annotated[float | None, Option(help="Its strength, from 0 to 1.")] = None,
    ridge: Annotated[float | None, Option(help="Regularises whitening; 1 adds the mean variance.")] = None,
    source_reweighting: Reweighting = None,
    target_reweighting: Reweighting = None,
    source_dewhitening: Dewhitening = None,
    target_dewhitening: Dewhitening = None,
    dimensions: Annotated[str | None, Option(help="How many to keep: a number, tune or all.")] = None,
    max_words: MaxWords = 200_000,
    seed: Seed = 1,
    encoding: Encoding = "utf-8-sig",
) -> None:
    """Map two languages' vectors into one space."""
    import numpy as np

    from sinuhe import embeddings
    from sinuhe.embeddings.files import require_writable

    changes: dict[str, Any] = {
        "normalization": () if normalize == "none" else normalize and tuple(normalize.split(",")),
        "whitening": whitening,
        "ridge": ridge,
        "source_reweighting": source_reweighting,
        "target_reweighting": target_reweighting,
        "source_dewhitening": source_dewhitening,
        "target_dewhitening": target_dewhitening,
    }
    changes = {
        name: None if value == "none" else value for name, value in changes.items() if value is not None
    }
    recipe = replace(embeddings.METHODS[method], **changes)
    if dimensions not in (None, "tune", "all") and not str(dimensions).isdecimal():
        raise InputError(f"--dimensions is {dimensions!r}. Use a number, tune or all.")
    if dictionary is None and not identical and not numerals:
        raise InputError("Mapping needs a seed. Give --dictionary, --identical or --numerals.")
    require_writable(source_output, target_output)

    entries = None if dictionary is None else embeddings.read_dictionary(dictionary, encoding)
    source, target = (
        embeddings.read_vectors(path, max_words, encoding) for path in (source_file, target_file)
    )
    seeds = (
        []
        if entries is None
        else [embeddings.index_pairs(entries, source.rows, target.rows, str(dictionary))]
    )
    if identical or numerals:
        seeds.append(embeddings.identical_pairs(source, target, numerals_only=not identical))
    pairs = np.concatenate(seeds)
    if len(pairs) == 0:
        raise InputError(f"{source_file} and {target_file} have no such word in common. Give --dictionary.")
    log.info("The seed has %s pairs with both vectors", f"{len(pairs):,}")
    if self_learning or (self_learning is None and dictionary is None):
        pairs = embeddings.self_learn(source.matrix, target.matrix, pairs, seed)
        log.info("Self-learning found %s pairs", f"{len(pairs):,}")

    for vectors in (source, target):
        embeddings.normalize(vectors.matrix, recipe.normalization)
    mapping = embeddings.fit(source.matrix, target.matrix, pairs, recipe)
    if dimensions == "tune" or (dimensions is None and recipe.tuned_reduction):
        mapping = mapping.reduced(embeddings.tune_dimensions(source.matrix, target.matrix, pairs, mapping))
        log.info("Keeping %d dimensions", mapping.source.shape[1])
    elif dimensions is not None and dimensions != "all":
        mapping = mapping.reduced(int(dimensions))
    source = embeddings.Vectors(source.words, source.matrix @ mapping.source)
    target = embeddings.Vectors(target.words, target.matrix @ mapping.target)
    embeddings.write_vectors((source_output, source), (target_output, target))


@app.command("eval")
def evaluate_vectors(
    source_file: SourceFile,
    target_file: TargetFile,
    dictionary: Annotated[Path, Option(help="The test dictionary.")],
    name: RetrievalName = "nn",
    inverse_temperature: InverseTemperature = None,
    tune_on: TuneOn = None,
    neighbourhood: Neighbourhood = 10,
    max_words: MaxWords = 200_000,
    encoding: Encoding = "utf-8-sig",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure how well mapped vectors translate the words of a dictionary."""
    from sinuhe.embeddings import evaluate, read_dictionary

    retrieval = _retrieval(name, inverse_temperature, tune_on, neighbourhood)
    entries = read_dictionary(dictionary, encoding)
    source, target = _read_mapped(source_file, target_file, max_words, encoding)
    result = evaluate(
        source, target, entries, _tuned(retrieval, source, target, tune_on, encoding), str(dictionary)
    )
    if as_json:
        print(json.dumps(result._asdict()))
    else:
        print("Accuracy {:.2f}% at 1, {:.2f}% at 5, {:.2f}% at 10; coverage {:.2f}%".format(*result))


@app.command("induce")
def induce_lexicon(
    source_file: SourceFile,
    target_file: TargetFile,
    output: Annotated[Path, Option("--output", "-o", help="- is standard output.")] = Path("-"),
    words: Annotated[Path | None, Option(help="The words to translate, one a line.  [default: all]")] = None,
    count: Annotated[int, Option(min=1, max=100, help="Translations for each word.")] = 1,
    name: RetrievalName = "csls",
    inverse_temperature: InverseTemperature = None,
    tune_on: TuneOn = None,
    neighbourhood: Neighbourhood = 10,
    max_words: MaxWords = 200_000,
    encoding: Encoding = "utf-8-sig",
) -> None:
    """Write a lexicon from mapped vectors: word, translation and score, separated by tabs."""
    import numpy as np

    from sinuhe.embeddings import retrieve
    from sinuhe.storage.lines import writing_lines

    retrieval = _retrieval(name, inverse_temperature, tune_on, neighbourhood)
    with writing_lines(output) as file:
        listed = None if words is None else _read_words(words, encoding)
        source, target = _read_mapped(source_file, target_file, max_words, encoding)
        wanted = source.words if listed is None else listed
        present = np.asarray(source.matrix.any(axis=1))
        queries = [source.rows[word] for word in wanted if word in source.rows and present[source.rows[word]]]
        if not queries:
            raise InputError(
                f"No word to translate has a vector in {source_file}. Check the language and case."
            )
        if len(queries) < len(wanted):
            log.warning("%d of the %d words have no vector", len(wanted) - len(queries), len(wanted))
        retrieval = _tuned(retrieval, source, target, tune_on, encoding)
        matches = retrieve(source.matrix, target.matrix, np.array(queries), count, retrieval)
        for query, rows, scores in zip(queries, *matches, strict=True):
            for row, score in zip(rows, scores, strict=True):
                file.write(f"{source.words[query]}\t{target.words[row]}\t{score:.4f}\n")


@app.command("train")
def train_vectors(
    text: Annotated[Path, Argument(help="Tokenised text, a sentence on each line.")],
    output: Annotated[Path, Argument(metavar="OUT.vec", help="word2vec text, or binary if .bin.")],
    language: Annotated[str | None, Option(help="The text is raw: tokenise it as this language.")] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Lower the case of the text.")] = False,
    words: Annotated[Path | None, Option(help="More words to write vectors for, seen or not.")] = None,
    subwords: Annotated[Path | None, Option(help="Also save the whole model, in fastText's format.")] = None,
    dimensions: Annotated[int, Option(min=1, max=2000)] = 100,
    epochs: Annotated[int, Option(min=1)] = 5,
    window: Annotated[int, Option(min=1, max=100)] = 5,
    min_count: Annotated[int, Option(min=1)] = 2,
    buckets: Annotated[int, Option(min=1, max=10_000_000, help="Vectors shared by the n-grams.")] = 50_000,
    seed: Seed = 1,
    workers: Annotated[int, Option(min=1, max=256, help="Threads. Only one is reproducible.")] = 1,
    encoding: Encoding = "utf-8-sig",
) -> None:
    """Train one language's vectors, with character n-grams so that unseen words have one too."""
    from sinuhe.embeddings import Vectors, write_vectors
    from sinuhe.embeddings.files import require_writable
    from sinuhe.embeddings.training import Training, save_subwords, spooled_text, train_subwords, vectors_of

    require_writable(output, *([subwords] if subwords else []))
    extra = (
        []
        if words is None
        else [word.lower() if lowercase else word for word in _read_words(words, encoding)]
    )
    training = Training(
        dimensions=dimensions,
        epochs=epochs,
        window=window,
        min_count=min_count,
        buckets=buckets,
        seed=seed,
        workers=workers,
    )
    with (
        spooled_text(TextFile(text, encoding), language, lowercase) as sentences,
        progress("Epochs", epochs) as advance,
    ):
        model = train_subwords(sentences, training, lambda: advance(1))
    vocabulary = list(dict.fromkeys(model.wv.index_to_key + extra))
    if subwords is not None:
        save_subwords(model, subwords)
    write_vectors((output, Vectors(vocabulary, vectors_of(model, vocabulary))))
    log.info("Wrote %s vectors to %s", f"{len(vocabulary):,}", output)


def _read_words(path: Path, encoding: str) -> list[str]:
    """The first word of each line, so that a dictionary will do."""
    from sinuhe.storage.lines import read_lines

    lines = (unicodedata.normalize("NFC", line).strip() for line in read_lines(path, encoding))
    return list(dict.fromkeys(line.replace("\t", " ").partition(" ")[0] for line in lines if line))


def _read_mapped(source_file: Path, target_file: Path, max_words: int, encoding: str) -> list["Vectors"]:
    from sinuhe.embeddings import normalize, read_vectors

    sides = [read_vectors(path, max_words, encoding) for path in (source_file, target_file)]
    widths = [normalize(vectors.matrix, ("unit",)).shape[1] for vectors in sides]
    if widths[0] != widths[1]:
        raise InputError(
            f"{source_file} has {widths[0]} dimensions and {target_file} has {widths[1]}, so they are not in "
            "one space. Run `sinuhe embed map` first."
        )
    return sides


def _retrieval(
    name: Any, inverse_temperature: float | None, tune_on: Path | None, neighbourhood: int
) -> "Retrieval":
    from sinuhe.embeddings import Retrieval

    given = (inverse_temperature is not None) + (tune_on is not None)
    if given > (name == "invsoftmax"):
        raise InputError(
            "Give one of --inverse-temperature and --tune-on, and only with --retrieval invsoftmax."
        )
    return Retrieval(name, 1 if inverse_temperature is None else inverse_temperature, neighbourhood)


def _tuned(
    retrieval: "Retrieval", source: "Vectors", target: "Vectors", tune_on: Path | None, encoding: str
) -> "Retrieval":
    from sinuhe.embeddings import index_pairs, read_dictionary, tune_inverse_temperature

    if tune_on is None:
        return retrieval
    pairs = index_pairs(read_dictionary(tune_on, encoding), source.rows, target.rows, str(tune_on))
    inverse_temperature = tune_inverse_temperature(source.matrix, target.matrix, pairs)
    log.info("Tuned the inverse temperature to %g", inverse_temperature)
    return replace(retrieval, inverse_temperature=inverse_temperature)
