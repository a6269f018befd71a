"""How often a corrected word carries over to other sentences, and what free corrections do to the rest."""

import argparse
import random
import shutil
import tempfile
from pathlib import Path

import sinuhe
from sinuhe.storage.lines import read_lines

_NEW_WORD, _SHORTEST_WORD, _OTHERS = "quixel", 4, 5


def carry_over(translator: sinuhe.Translator, sources: list[str], trials: int) -> None:
    """Each trial replaces one word of a translation, and looks at other sentences with its source word."""
    generator, used = random.Random(1), {"beam": 0, "vanilla": 0}
    words = others_seen = 0
    for source in generator.sample(sources, min(trials, len(sources))):
        ((draft,),) = translator.translate_batch([source], sinuhe.Options(memory=False, details=True))
        pairs = [
            (source[slice(*word.sources[0])], word.span)
            for word in draft.words
            if len(word.sources) == 1
            and min(end - start for start, end in (word.span, *word.sources)) >= _SHORTEST_WORD
        ]
        if not pairs:
            continue
        word, (start, end) = generator.choice(pairs)
        others = [line for line in sources if word in line.split() and line != source][:_OTHERS]
        if others:
            translator.teach(source, draft.text[:start] + _NEW_WORD + draft.text[end:])
            for mode in used:
                used[mode] += sum(
                    _NEW_WORD in line.lower()
                    for line in translator.translate(others, mode=mode, memory=False)
                )
            translator.forget(source)
            words, others_seen = words + 1, others_seen + len(others)
    for mode, count in used.items():
        print(f"{mode}: {words} words carry over to {count / others_seen:.1%} of {others_seen} sentences")


def side_effects(
    translator: sinuhe.Translator, sources: list[str], references: list[str], taught: int
) -> None:
    """The first references are taught, and the other sentences scored."""
    for count in (0, taught):
        translator.teach_all(zip(sources[:count], references[:count], strict=True))
        outputs = translator.translate(sources[taught:], memory=False)
        bleu = sinuhe.score(outputs, [references[taught:]], tokenized=translator.settings.tokenized).bleu
        print(f"BLEU of the other sentences after {count} references are taught: {bleu:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "source", "reference"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--taught", type=int, default=100)
    options = parser.parse_args()
    sources, references = list(read_lines(options.source)), list(read_lines(options.reference))
    with tempfile.TemporaryDirectory() as folder:
        translator = sinuhe.load(shutil.copytree(options.model, Path(folder) / "model"))
        carry_over(translator, sources, options.trials)
        side_effects(translator, sources, references, options.taught)


if __name__ == "__main__":
    main()
