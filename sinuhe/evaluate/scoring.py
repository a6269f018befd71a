"""BLEU and chrF, by sacreBLEU."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.text.languages import base_language

if TYPE_CHECKING:
    from sacrebleu.metrics import BLEU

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
    from sacrebleu.metrics import CHRF

    _check_sizes(hypotheses, references, baseline)
    # sacreBLEU takes text as it is, so its signature alone would promise another number.
    lines = chain(hypotheses, *references, baseline or ())
    composing = "" if all(unicodedata.is_normalized("NFC", line) for line in lines) else "|unicode:nfc"
    hypotheses, references = _composed(hypotheses), [_composed(reference) for reference in references]
    bleu = _bleu(references, base_language(target_language or ""), tokenized, lowercase)
    _warn_of_short_lines(bleu, {"the translation": hypotheses, "the references": chain(*references)})
    chrf = CHRF(lowercase=lowercase, references=references)
    result = bleu.corpus_score(hypotheses, None)
    baseline_bleu, p_value = (
        (None, None) if baseline is None else _compare(bleu, hypotheses, _composed(baseline))
    )
    return Scores(
        bleu=result.score,
        chrf=chrf.corpus_score(hypotheses, None).score,
        signature=f"{bleu.get_signature()}{composing}",
        chrf_signature=f"{chrf.get_signature()}{composing}",
        segments=len(hypotheses),
        precisions=tuple(result.precisions),
        brevity_penalty=result.bp,
        length_ratio=result.ratio,
        baseline_bleu=baseline_bleu,
        p_value=p_value,
    )


def _composed(lines: Sequence[str]) -> list[str]:
    """A model writes composed accents, whatever form its corpus and the references have."""
    return [unicodedata.normalize("NFC", line) for line in lines]


def _bleu(references: Sequence[Sequence[str]], language: str, tokenized: bool, lowercase: bool) -> "BLEU":
    """With sacreBLEU's own tokeniser for the language, where that is installed."""
    from sacrebleu.metrics import BLEU

    make = partial(BLEU, lowercase=lowercase, force=True, references=references)
    if tokenized:
        return make(tokenize="none")
    try:
        return make(trg_lang=language)
    except RuntimeError:  # Japanese and Korean need MeCab
        log.warning(
            "BLEU counts characters (tok:char), so it is not sacreBLEU's usual number for this language. "
            'For that, install MeCab: pip install "sacrebleu[%s]"',
            language,
        )
        return make(tokenize="char")


def _warn_of_short_lines(bleu: "BLEU", texts: dict[str, Iterable[str]]) -> None:
    for name, lines in texts.items():
        if all(len(bleu.tokenizer(line).split()) < bleu.max_ngram_order for line in lines):
            log.warning(
                "No line of %s has four tokens, so BLEU, which needs 4-grams, says nothing here. Go by chrF. "
                "For Chinese, Japanese or Korean, name the language with --to.",
                name,
            )
            return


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
