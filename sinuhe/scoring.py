"""BLEU and chrF by sacreBLEU, and the reading of what is scored."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sinuhe.corpus.languages import base_language
from sinuhe.corpus.lines import is_standard_stream, name_of, read_lines
from sinuhe.corpus.sgml import SegmentId, is_sgml, parse_sgml
from sinuhe.corpus.tokenizer import split_on_spaces
from sinuhe.errors import InputError

if TYPE_CHECKING:
    from sacrebleu.metrics import BLEU

# sacreBLEU's own choice for Japanese needs MeCab, which is not installed with it.
_BLEU_TOKENIZERS = {"zh": "zh", "ja": "char"}
_BOOTSTRAP_SAMPLES = 1000


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    signature: str
    chrf_signature: str
    segments: int
    precisions: tuple[float, ...]  # percent, of 1- to 4-grams
    brevity_penalty: float
    length_ratio: float  # output words to reference words
    baseline_bleu: float | None = None
    p_value: float | None = None  # of the difference in BLEU, by paired bootstrap resampling
    memory_hits: int | None = None  # segments that came from the memory or from corrections

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def __str__(self) -> str:
        precisions = "/".join(f"{precision:.1f}" for precision in self.precisions)
        lines = [
            f"BLEU {self.bleu:.2f}  ({precisions}, brevity penalty {self.brevity_penalty:.3f}, "
            f"length ratio {self.length_ratio:.3f})  {self.signature}",
            f"chrF {self.chrf:.2f}  {self.chrf_signature}",
        ]
        if self.baseline_bleu is not None:
            lines.append(
                f"Baseline BLEU {self.baseline_bleu:.2f}  (difference {self.bleu - self.baseline_bleu:+.2f}, "
                f"p = {self.p_value:.3f} by paired bootstrap)"
            )
        if self.memory_hits is not None:
            remedy = " (--no-memory scores the model alone)" if self.memory_hits else ""
            lines.append(f"From the memory: {self.memory_hits:,} of {self.segments:,} segments{remedy}")
        return "\n".join(lines)


def score(
    hypotheses: Sequence[str],
    references: Sequence[Sequence[str]],
    *,
    tokenized: bool = False,
    lowercase: bool = False,
    target_language: str | None = None,
    baseline: Sequence[str] | None = None,
) -> Scores:
    """`references` holds one whole translation of the test set for each translator."""
    from sacrebleu.metrics import BLEU, CHRF

    _check_sizes(hypotheses, references, baseline)
    hypotheses, references = _cleaned(hypotheses), [_cleaned(reference) for reference in references]
    tokenizer = "none" if tokenized else _BLEU_TOKENIZERS.get(base_language(target_language or ""), "13a")
    bleu = BLEU(lowercase=lowercase, tokenize=tokenizer, force=True, references=references)
    chrf = CHRF(lowercase=lowercase, references=references)
    result = bleu.corpus_score(hypotheses, None)
    baseline_bleu, p_value = (
        (None, None) if baseline is None else _compare(bleu, hypotheses, _cleaned(baseline))
    )
    return Scores(
        bleu=result.score,
        chrf=chrf.corpus_score(hypotheses, None).score,
        signature=str(bleu.get_signature()),
        chrf_signature=str(chrf.get_signature()),
        segments=len(hypotheses),
        precisions=tuple(result.precisions),
        brevity_penalty=result.bp,
        length_ratio=result.ratio,
        baseline_bleu=baseline_bleu,
        p_value=p_value,
    )


def _cleaned(lines: Sequence[str]) -> list[str]:
    return [" ".join(split_on_spaces(line)) for line in lines]


def _check_sizes(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], baseline: Sequence[str] | None
) -> None:
    if not references or any(isinstance(reference, str) for reference in references):
        raise InputError("References are a list of lists of lines. For a single one, pass [lines].")
    others = [("a reference", reference) for reference in references]
    for name, lines in others if baseline is None else [*others, ("the baseline", baseline)]:
        if len(lines) != len(hypotheses):
            raise InputError(
                f"The translation has {len(hypotheses)} segments, but {name} has {len(lines)}. "
                "Give one for each segment, empty ones too."
            )
    if not hypotheses:
        raise InputError("There is nothing to score: the test set is empty.")


def _compare(bleu: "BLEU", hypotheses: Sequence[str], baseline: Sequence[str]) -> tuple[float, float]:
    from sacrebleu.significance import PairedTest

    systems = [("baseline", baseline), ("system", hypotheses)]
    _, results = PairedTest(systems, {"BLEU": bleu}, None, test_type="bs", n_samples=_BOOTSTRAP_SAMPLES)()
    of_baseline: Any
    of_system: Any
    of_baseline, of_system = results["BLEU"]
    # sacreBLEU counts resamples that differ by strictly more, which makes a tie look significant.
    p_value = 1.0 if of_system.score == of_baseline.score else float(of_system.p_value)
    return float(of_baseline.score), p_value


class _Text(NamedTuple):
    name: str
    segments: list[str]
    ids: list[SegmentId] | None  # only SGML has them


def read_segments(path: Path | str, encoding: str = "utf-8-sig") -> list[str]:
    """The lines of plain text, or the segments of WMT SGML in the file's order."""
    return _read_one(path, encoding).segments


def read_test_set(
    path: Path | str, references: Sequence[Path | str], encoding: str = "utf-8-sig"
) -> tuple[list[str], list[list[str]]]:
    """The segments of a source or a translation, and each reference to them in the same order.

    SGML files are matched by document and segment id, and one of them may hold several references.
    """
    _refuse_shared_input([path, *references])
    text = _read_one(path, encoding)
    return text.segments, _matched(text, [other for file in references for other in _read(file, encoding)])


def score_files(
    path: Path | str,
    references: Sequence[Path | str],
    *,
    baseline: Path | str | None = None,
    encoding: str = "utf-8-sig",
    **options: Any,
) -> Scores:
    """`score` for files, with its `options`."""
    _refuse_shared_input([path, *references, baseline or ""])
    others = [other for file in references for other in _read(file, encoding)]
    if baseline is not None:
        others.append(_read_one(baseline, encoding))
    text = _read_one(path, encoding)
    matched = _matched(text, others)
    baseline_segments = None if baseline is None else matched.pop()
    return score(text.segments, matched, baseline=baseline_segments, **options)


def _refuse_shared_input(paths: Sequence[Path | str]) -> None:
    if sum(map(is_standard_stream, paths)) > 1:
        raise InputError("Only one input can be standard input (-). Give the others as files.")


def _read(path: Path | str, encoding: str) -> list[_Text]:
    lines, name = list(read_lines(path, encoding)), name_of(path)
    if not is_sgml(lines):
        return [_Text(name, lines, None)]
    return [_Text(name, list(system.values()), list(system)) for system in parse_sgml(lines, name)]


def _read_one(path: Path | str, encoding: str) -> _Text:
    texts = _read(path, encoding)
    if len(texts) > 1:
        raise InputError(f"{name_of(path)} holds {len(texts)} systems (sysid). Give a file with only one.")
    return texts[0]


def _matched(text: _Text, others: Sequence[_Text]) -> list[list[str]]:
    """Each of the others in the order of the first file that has ids."""
    leader = next((candidate for candidate in (text, *others) if candidate.ids is not None), text)
    matched = []
    for other in others:
        if len(other.segments) != len(text.segments):
            raise InputError(
                f"{text.name} has {len(text.segments)} segments, but {other.name} has {len(other.segments)}. "
                "Give one for each segment, empty ones too."
            )
        matched.append(_in_order_of(leader, other))
    return matched


def _in_order_of(leader: _Text, other: _Text) -> list[str]:
    if leader.ids is None or other.ids is None:
        return other.segments
    by_id = dict(zip(other.ids, other.segments, strict=True))
    for key in leader.ids:
        if key not in by_id:
            raise InputError(
                f"{other.name} lacks segment {key.segment} of document {key.document!r}, which {leader.name} "
                "has. Give files of the same test set."
            )
    return [by_id[key] for key in leader.ids]
