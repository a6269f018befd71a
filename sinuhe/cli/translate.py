"""`sinuhe translate` and `sinuhe evaluate`."""

import json
import os
import stat
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sinuhe
from sinuhe.cli.network import Insecure, Keys
from sinuhe.cli.options import AsJson, Cluster, Workers
from sinuhe.errors import InputError
from sinuhe.formats.escaping import escape
from sinuhe.progress import log, progress
from sinuhe.settings import Settings
from sinuhe.storage.lines import TextFile, is_standard_stream, require_file, writing_lines
from sinuhe.tasks.resources import default_workers
from sinuhe.translate.options import Options
from sinuhe.translate.results import Translation

if TYPE_CHECKING:
    from sinuhe.translate.protocol import Translating

Model = Annotated[Path | None, Argument(help="The model's directory, unless --server is given.")]
Server = Annotated[str | None, Option(metavar="ENDPOINT", help="Translate through this sinuhe-server.")]
Mode = Annotated[str, Option(metavar="beam|vanilla", help="vanilla is faster, and less fluent.")]
Beam = Annotated[int | None, Option(metavar="N", help="Hypotheses tried for each number of covered words.")]
Bind = Annotated[
    str | None, Option(metavar="ENDPOINT", help="With --cluster: where its clients find the server.")
]
Encoding = Annotated[str, Option(help="The encoding of the input files.")]
GlossaryFile = Annotated[
    Path | None, Option(metavar="FILE", help="Terms with their translations; a term alone is kept as it is.")
]
GlossaryEncoding = Annotated[
    str | None, Option(metavar="ENCODING", help="The glossary's encoding, if it is not that of --encoding.")
]
Placeholders = Annotated[
    list[str] | None,
    Option("--placeholder", metavar="REGEX", help="Copy what matches this, whole. Repeat it for several."),
]
NoMemory = Annotated[bool, Option("--no-memory", help="Decode even segments that were trained on or taught.")]

# JSON allows these as they are, but many readers of lines would break at them.
_OTHER_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_DOCUMENT_HELP = "A segment to a line, or a catalogue or document, known by its name; - is stdin."


def translate(
    model: Model = None,
    source: Annotated[Path, Option("-i", "--input", help=_DOCUMENT_HELP)] = Path("-"),
    output: Annotated[Path, Option("-o", "--output", help="- is stdout.")] = Path("-"),
    server: Server = None,
    mode: Mode = "beam",
    beam: Beam = None,
    nbest: Annotated[int | None, Option(metavar="N", help="Write n-best lists, in Moses's layout.")] = None,
    glossary: GlossaryFile = None,
    glossary_encoding: GlossaryEncoding = None,
    placeholders: Placeholders = None,
    no_memory: NoMemory = False,
    as_json: Annotated[
        bool, Option("--json", "--jsonl", help="Write JSON lines, with word alignments and confidence.")
    ] = False,
    workers: Workers = None,
    cluster: Cluster = None,
    bind: Bind = None,
    keys: Keys = None,
    insecure: Insecure = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Translate text line by line, or a catalogue or a document in its own format."""
    from sinuhe.formats.registry import is_document, require_document
    from sinuhe.translate.documents import fill_document, findings_summary

    options = Options(mode, beam, 1 if nbest is None else nbest, memory=not no_memory, details=as_json)
    options = replace(options, features=nbest is not None, placeholders=placeholders or ())
    for path in filter(None, (source, glossary)):
        require_file(path)
    if is_structured := is_document(source):
        require_document(source, output)
        if as_json or nbest is not None:
            raise InputError(f"{source} is filled in its own format. --json and --nbest are for plain text.")
    with _translator(model, server, workers, cluster, bind, keys, insecure) as translator:
        options = replace(
            options, glossary=terms_in(glossary, translator.settings, glossary_encoding or encoding)
        )
        if is_structured:
            report = fill_document(translator, source, output, options, encoding)
            log.info("%s", report)
            findings = report.findings
        else:
            results = translator.translate_stream(_lines_of(TextFile(source, encoding)), options)
            layout = _json_line if as_json else _plain_line if nbest is None else _nbest_line
            findings = _write(results, output, layout)
    if findings:
        log.info(
            "%s", findings_summary(findings) + ("" if is_structured or as_json else " --json lists them.")
        )


def terms_in(glossary: Path | None, settings: Settings, encoding: str) -> list[tuple[str, str]]:
    if glossary is None:
        return []
    from sinuhe.translate.glossary import read_glossary

    try:
        return read_glossary(TextFile(glossary, encoding), settings)
    except InputError as error:  # --encoding would also change how the text is read
        raise InputError(str(error).replace("with --encoding", "with --glossary-encoding")) from None


def _lines_of(file: TextFile) -> Iterable[str]:
    from sinuhe.translate.chunks import AtHand

    is_file = stat.S_ISREG(os.stat(0 if is_standard_stream(file.path) else file.path).st_mode)
    return AtHand(file.lines()) if is_file else file.lines()


def _write(
    results: Iterable[list[Translation]], output: Path, layout: Callable[[int, Translation], str]
) -> dict[str, int]:
    """Gives the findings of the best translations, counted by kind."""
    kinds = Counter[str]()
    with (
        writing_lines(output) as file,
        nullcontext(lambda _: None) if is_standard_stream(output) else progress("Translating") as advance,
    ):
        for number, translations in enumerate(results):
            for translation in translations:
                file.write(layout(number, translation))
            kinds.update(finding.kind for best in translations[:1] for finding in best.findings)
            advance(1)
    return kinds


def evaluate(
    source: Annotated[Path, Option(metavar="FILE", help="The test set, as plain text or WMT SGML.")],
    reference: Annotated[list[Path], Option(metavar="FILE", help="Its translation. Repeat it for several.")],
    model: Model = None,
    output: Annotated[Path | None, Option("-o", "--output", help="Keep the translations here.")] = None,
    server: Server = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Ignore case.")] = False,
    mode: Mode = "beam",
    beam: Beam = None,
    glossary: GlossaryFile = None,
    glossary_encoding: GlossaryEncoding = None,
    placeholders: Placeholders = None,
    no_memory: NoMemory = False,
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
            glossary=terms_in(glossary, translator.settings, glossary_encoding or encoding),
            memory=not no_memory,
            placeholders=placeholders or (),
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

    from sinuhe.storage.directory import ModelDirectory
    from sinuhe.translate.remote import serving

    return serving(
        ModelDirectory(model), workers=workers, cluster=cluster, bind=bind, keys=keys, insecure=insecure
    )


def _plain_line(number: int, translation: Translation) -> str:
    return translation.line + "\n"


def _json_line(number: int, translation: Translation) -> str:
    line = json.dumps({"line": number, **translation.to_json()}, ensure_ascii=False)
    return line.translate(_OTHER_LINE_BREAKS) + "\n"


def _nbest_line(number: int, translation: Translation) -> str:
    features = " ".join(f"{name}= {value:g}" for name, value in translation.features.items())
    return f"{number} ||| {escape(translation.line)} ||| {features} ||| {translation.score:g}\n"
