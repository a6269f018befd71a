"""Biphrases and the feasible set, written slowly from their definitions in docs/model.md."""

import math
import random
from collections import Counter
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.table import BORROWED, RANK_BITS, SILENT, SPAN_STRIDE


class Biphrase(NamedTuple):
    source: tuple
    target: tuple
    links: tuple  # for each target token, the set of its source positions


class Occurrence(NamedTuple):
    start: int
    biphrase: Biphrase

    @property
    def end(self):
        return self.start + len(self.biphrase.source)


def random_pairs(seed, count, longest, words=4):
    """(source, target, links), with swaps, unlinked words on both sides, and many-to-many links."""
    generator, pairs = random.Random(seed), []
    while len(pairs) < count:
        source = [generator.randrange(words) for _ in range(generator.randint(2, longest))]
        order = [at for at in range(len(source)) for _ in range(generator.choice([0, 2, *[1] * 12]))]
        order += [None] * (generator.random() < 0.25)
        first, stop = sorted(generator.choices(range(len(order) + 1), k=2))
        order[first:stop] = order[first:stop][::-1]
        order = order[::-1] if generator.random() < 0.3 else order
        target = [2 * words if at is None else 2 * source[at] + (generator.random() < 0.2) for at in order]
        links = {(at, position) for position, at in enumerate(order) if at is not None}
        if links:
            for _ in range(generator.choice([0, 0, 0, 1, 2])):
                links.add((generator.randrange(len(source)), generator.randrange(len(target))))
            pairs.append((source, target, sorted(links)))
    return pairs


def completed(source, target, links):
    """The pair as one biphrase in which every word is aligned."""
    own = [frozenset(i for i, j in links if j == position) for position in range(len(target))]
    linked = [next(filter(None, own[position:] + own[::-1])) for position in range(len(target))]
    translations = [[j for j in range(len(target)) if i in linked[j]] for i in range(len(source))]
    tokens = [((position, 2), word, linked[position]) for position, word in enumerate(target)]
    for i in range(len(source)):
        if not translations[i]:
            following = next(filter(None, translations[i:]), None)
            last = next(filter(None, translations[::-1]))
            place = (following[0], 1, i) if following else (last[-1] + 1, 0, i)
            tokens.append((place, SILENT, frozenset([i])))
    _, words, masks = zip(*sorted(tokens), strict=True)
    return Biphrase(tuple(source), words, masks)


@cache
def biphrases_in(whole):
    """{occurrence: its offset in the target}, for all that are short enough, with `whole` itself."""
    found = {}
    for start, end in combinations(range(len(whole.source) + 1), 2):
        span = set(range(start, end))
        touched = [position for position, links in enumerate(whole.links) if links & span]
        target = slice(touched[0], touched[-1] + 1)
        if len(span) <= 7 and len(whole.target[target]) <= 9 and set().union(*whole.links[target]) == span:
            links = tuple(frozenset(i - start for i in each) for each in whole.links[target])
            biphrase = Biphrase(whole.source[start:end], whole.target[target], links)
            found[Occurrence(start, biphrase)] = target.start
    return found


@cache
def with_parts(occurrence):
    return {
        Occurrence(occurrence.start + part.start, part.biphrase): offset
        for part, offset in biphrases_in(occurrence.biphrase).items()
    }


def naive_table(pairs, preferred, min_count, max_translations, singleton_length):
    """{biphrase: count}. The definition leaves ties in frequency open: `preferred` breaks them."""
    counts = Counter(each.biphrase for pair in pairs for each in biphrases_in(completed(*pair)))
    places = {biphrase: place for place, biphrase in enumerate(preferred)}
    ranking = sorted(counts, key=lambda each: (-counts[each], places.get(each, len(places))))

    def most_frequent(eligible, limit=max_translations):
        by_source = {}
        for biphrase in filter(eligible, ranking):
            by_source.setdefault(biphrase.source, []).append(biphrase)
        return {biphrase for ranked in by_source.values() for biphrase in ranked[:limit]}

    def parts(biphrase):
        return {part.biphrase for part in biphrases_in(biphrase)}

    frequent, usable = (
        most_frequent(lambda each: counts[each] >= min_count, math.ceil(share * max_translations))
        for share in (1, 1.5)
    )
    closed = set().union(*(parts(each) for each in frequent if parts(each) <= usable))
    rare = most_frequent(
        lambda each: (
            each in closed or (len(each.source) <= singleton_length and parts(each) - closed == {each})
        )
    )
    return {biphrase: counts[biphrase] for biphrase in closed | rare}


def direction(part, whole, leaving):
    offset = with_parts(whole)[part]
    is_suffix = offset + len(part.biphrase.target) == len(whole.biphrase.target)
    if offset == 0 or is_suffix:
        return "straight" if is_suffix == leaving else "inverted"
    return None


@cache
def joint(first, second):
    """How `second` follows `first` in a chain: (kind, overlap), or None if it cannot."""
    if first.end <= second.start:
        return "disjoint", None
    if first.start < second.start and first.end < second.end:
        for part in with_parts(first).keys() & with_parts(second).keys():
            kind = direction(part, first, True)
            if (part.start, part.end) == (second.start, first.end) and kind:
                return (kind, part) if kind == direction(part, second, False) else None
    return None


def chains(occurrences, chain=()):
    """Every chain of maximal occurrences, the empty one included."""
    yield chain
    for occurrence in occurrences:
        if not chain or joint(chain[-1], occurrence):
            yield from chains(occurrences, (*chain, occurrence))


def marked(chain):
    """φ."""
    return set().union(*map(with_parts, chain))


def kinds_of(chain):
    return [joint(*neighbours)[0] for neighbours in pairwise(chain)]


def output_of(chain):
    done, run = (), ()
    for previous, occurrence in pairwise((None, *chain)):
        kind, overlap = joint(previous, occurrence) if previous else ("disjoint", None)
        target = occurrence.biphrase.target
        if kind == "disjoint":
            done, run = done + run, target
        elif kind == "straight":
            run += target[len(overlap.biphrase.target) :]
        else:
            run = target[: -len(overlap.biphrase.target)] + run
    return [word for word in done + run if word != SILENT]


def biphrases_of(phrases):
    """The product's table, in its own order."""
    sources = Ragged(phrases.source_tokens, phrases.source_offsets)
    targets = Ragged(phrases.target_tokens, phrases.target_offsets)
    masks = Ragged(phrases.links & ~np.uint8(BORROWED), phrases.target_offsets)
    return [
        Biphrase(
            tuple(sources.row(row).tolist()),
            tuple(targets.row(row).tolist()),
            tuple(frozenset(i for i in range(7) if mask >> i & 1) for mask in masks.row(row).tolist()),
        )
        for row in range(sources.size)
    ]


def ranked_at(table, source, span, rank):
    """The occurrence that the product means by a span's number and a rank."""
    start, length = divmod(span, SPAN_STRIDE)
    rivals = [biphrase for biphrase in table if biphrase.source == tuple(source[start : start + length])]
    return Occurrence(start, rivals[rank])


def observed_in(table, source, codes):
    return {ranked_at(table, source, *divmod(code, 1 << RANK_BITS)) for code in codes.tolist()}
