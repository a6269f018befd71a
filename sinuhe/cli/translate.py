"""`sinuhe translate` and `sinuhe evaluate`."""

import json
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sinuhe
from sinuhe.cli.network import Insecure, Keys
from sinuhe.cli.options import AsJson, Cluster, Workers
from sinuhe.errors import InputError
from sinuhe.escaping import escape
from sinuhe.pipeline.translation import Options, Translation
from sinuhe.progress import progress
from sinuhe.resources import default_workers

if TYPE_CHECKING:
    from sinuhe.pipeline.evaluation import Translating

Model = Annotated[Path | None, Argument(help="The model's directory, unless --server is given.")]
Server = Annotated[str | None, Option(metavar="ENDPOINT", help="Translate through this sinuhe-server.")]
Mode = Annotated[str, Option(metavar="beam|vanilla", help="vanilla is faster, and less fluent.")]
Beam = Annotated[int | None, Option(metavar="N", help="Hypotheses tried for each number of covered words.")]
Bind = Annotated[
    str | None, Option(metavar="ENDPOINT", help="With --cluster: where its clients find the server.")
]
Encoding = Annotated[str, Option(help="The encoding of the input files.")]


def translate(
    model: Model = None,
    source: Annotated[Path, Option("-i", "--input", help="A segment to a line; - is stdin.")] = Path("-"),
    output: Annotated[Path, Option("-o", "--output", help="- is stdout.")] = Path("-"),
    server: Server = None,
    mode: Mode = "beam",
    beam: Beam = None,
    nbest: Annotated[int | None, Option(metavar="N", help="Write n-best lists, in Moses's layout.")] = None,
    workers: Workers = None,
    cluster: Cluster = None,
    bind: Bind = None,
    keys: Keys = None,
    insecure: Insecure = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Translate text: one output line for each input line."""
    from sinuhe.corpus.lines import is_standard_stream, read_lines, require_file, writing_lines

    options = Options(mode, beam, 1 if nbest is None else nbest)
    require_file(source)
    streaming = is_standard_stream(output)
    with (
        _translator(model, server, workers, cluster, bind, keys, insecure) as translator,
        writing_lines(output) as file,
        nullcontext(lambda _: None) if streaming else progress("Translating") as advance,
    ):
        for number, translations in enumerate(
            translator.translate_stream(read_lines(source, encoding), options)
        ):
            if nbest is None:
                file.write(translations[0].text + "\n")
            else:
                file.writelines(_nbest_line(number, translation) for translation in translations)
            if streaming:
                file.flush()
            advance(1)


def evaluate(
    source: Annotated[Path, Option(metavar="FILE", help="The test set, as plain text or WMT SGML.")],
    reference: Annotated[list[Path], Option(metavar="FILE", help="Its translation. Repeat it for several.")],
    model: Model = None,
    output: Annotated[Path | None, Option("-o", "--output", help="Keep the translations here.")] = None,
    server: Server = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Ignore case.")] = False,
    mode: Mode = "beam",
    beam: Beam = None,
    workers: Workers = None,
    cluster: Cluster = None,
    bind: Bind = None,
    keys: Keys = None,
    insecure: Insecure = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Translate a test set, and score it with sacreBLEU's BLEU and chrF."""
    with _translator(model, server, workers, cluster, bind, keys, insecure) as translator:
        scores = sinuhe.evaluate(
            translator,
            source,
            reference,
            mode=mode,
            beam=beam,
            lowercase=lowercase,
            encoding=encoding,
            output=output,
        )
    print(json.dumps(scores.to_json()) if as_json else scores)


def _translator(
    model: Path | None,
    server: str | None,
    workers: int | None,
    cluster: str | None,
    bind: str | None,
    keys: Path | None,
    insecure: bool,
) -> AbstractContextManager["Translating"]:
    if server is not None and model is None and cluster is None:
        return sinuhe.RemoteTranslator(server, keys, insecure)
    if server is not None or model is None:
        raise InputError("Name either a model's directory or a --server.")
    workers = default_workers() if workers is None else workers
    if workers < 1:
        raise InputError(f"--workers is {workers}. Use 1 or more.")
    if cluster is None:
        return nullcontext(sinuhe.load(model, workers=workers))

    from sinuhe.pipeline.remote import serving
    from sinuhe.storage.directory import ModelDirectory

    return serving(
        ModelDirectory(model), workers=workers, cluster=cluster, bind=bind, keys=keys, insecure=insecure
    )


def _nbest_line(number: int, translation: Translation) -> str:
    features = " ".join(f"{name}= {value:g}" for name, value in translation.features.items())
    return f"{number} ||| {escape(translation.text)} ||| {features} ||| {translation.score:g}\n"
