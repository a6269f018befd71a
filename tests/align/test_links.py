import numpy as np

from corpus_helpers import prepared, stored
from sinuhe.align.aligner import align_corpus, plan_chunks, stem_ids
from sinuhe.align.symmetrise import grow_diag_final_and
from sinuhe.arrays.links import LINK_MASK, LINK_SHIFT
from sinuhe.arrays.ragged import Ragged, pack
from sinuhe.tasks.base import Tasks
from sinuhe.train.stages.align import align


def as_pairs(links):
    rows = (links.row(row).tolist() for row in range(links.size))
    return [[(link >> LINK_SHIFT, link & LINK_MASK) for link in row] for row in rows]


def aligned(directory):
    with directory.writing("align") as stage:
        align(directory, stage, Tasks())
    return as_pairs(directory.load_arrays("align/links", Ragged))


def swapped_corpus(size):
    """Word for word, but with the first two swapped and one more target word at the end."""
    random = np.random.default_rng(0)
    sources = [random.choice(30, random.integers(3, 8), replace=False).tolist() for _ in range(size)]
    targets = [[words[1], words[0], *words[2:], 30] for words in sources]
    gold = [{(0, 1), (1, 0), *((at, at) for at in range(2, len(words)))} for words in sources]
    return pack(sources), pack(targets), gold


def recall(links, gold):
    return sum(len(true & set(found)) for found, true in zip(links, gold, strict=True)) / sum(map(len, gold))


def test_known_links_are_found_reproducibly():
    source, target, gold = swapped_corpus(300)
    links = as_pairs(align_corpus(source, target, 1, Tasks()))
    assert recall(links, gold) > 0.97
    assert all(len(found) <= len(true) + 2 for found, true in zip(links, gold, strict=True))
    assert links == as_pairs(align_corpus(source, target, 1, Tasks(workers=4)))


def test_little_memory_gives_chunks_in_order():
    source, target, gold = swapped_corpus(600)
    tasks = Tasks(memory=1_000_000)
    assert len(plan_chunks(source.offsets + target.offsets, tasks)[0]) > 2
    assert recall(as_pairs(align_corpus(source, target, 1, tasks)), gold) > 0.95


def test_more_workers_than_fit_in_memory_do_not_all_run():
    offsets = np.arange(1_000_001) * 60
    bounds, at_once = plan_chunks(offsets, Tasks(workers=64, memory=4 << 30))
    assert (bounds[0], bounds[-1]) == (0, 1_000_000)
    assert 90_000 < min(np.diff(bounds)) <= 100_000
    assert 2 <= at_once <= 4


def test_symmetrising_grows_the_intersection_within_the_union():
    random = np.random.default_rng(0)
    shapes = random.integers(1, 8, (300, 2))
    of_source = [random.integers(0, targets + 1, sources).tolist() for sources, targets in shapes]
    of_target = [random.integers(0, sources + 1, targets).tolist() for sources, targets in shapes]
    results = as_pairs(grow_diag_final_and((pack(of_source), pack(of_target))))
    for links, source_row, target_row in zip(results, of_source, of_target, strict=True):
        forward = {(at, other - 1) for at, other in enumerate(source_row) if other}
        backward = {(other - 1, at) for at, other in enumerate(target_row) if other}
        assert links == sorted(set(links))
        assert forward & backward <= set(links) <= forward | backward
        for source, target in (forward | backward) - set(links):
            assert any(source == left or target == right for left, right in links)


def test_stems_ignore_case_and_endings_of_words_only():
    assert stem_ids(["Spielen", "spielt", "Spur", "100000", "100001"]).tolist() == [0, 0, 1, 2, 3]


def test_four_lines_with_the_librarys_reserved_words(tmp_path):
    lines = ["NULL a", "UNKNOWN_WORD b", "NULL b", "UNKNOWN_WORD a"]
    links = aligned(prepared(tmp_path, lines, lines))
    assert [bool(row) and set(row) <= {(0, 0), (1, 1)} for row in links] == [True] * 4


def test_given_links_stay_with_their_pairs(tmp_path):
    lines = ["w " * size for size in range(1, 61)]
    links = ["" if size == 7 else f"{size - 1}-0 0-{size - 1} 0-{size - 1}" for size in range(1, 61)]
    directory = prepared(tmp_path, lines, lines, alignments=links, tokenized=True)
    sizes = [len(words) for words in stored(directory, "train.source")]
    assert len(sizes) == 57
    assert aligned(directory) == [sorted({(0, size - 1), (size - 1, 0)}) for size in sizes]
    assert directory.report("prepare")["skipped"] == {"no links": 1}
