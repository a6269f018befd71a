import random

import numpy as np
import pytest

from sinuhe.transformer.menus import FORBIDDEN, MOST_DUTIES, Duty, Menu, hold_to_menus, pack_menus
from sinuhe.transformer.subwords import END, START

STARTS, OTHERS, REWARD = range(5, 9), range(9, 12), 2.0


def random_menu(generator):
    words = {
        (generator.choice(STARTS), *generator.choices(OTHERS, k=generator.randint(0, 2)))
        for _ in range(generator.randint(1, 12))
    }
    duties = [
        Duty(generator.choices(sorted(words), k=3), generator.randint(1, 2))
        for _ in range(generator.choice([0, 1, 3, MOST_DUTIES + 2]))
    ]
    return Menu({word: generator.randint(1, 2) for word in sorted(words, reverse=True)}, duties)


def words_in(symbols):
    starts = [at for at, symbol in enumerate(symbols) if symbol in STARTS]
    return [tuple(symbols[at:end]) for at, end in zip(starts, [*starts[1:], len(symbols)], strict=False)]


def served(menu, words):
    """How many of the wanted words there are, or None if these are not allowed."""
    if all(words.count(word) <= menu.most.get(word, 0) for word in words):
        return sum(min(sum(map(set(own).__contains__, words)), n) for own, n in menu.duties[:MOST_DUTIES])
    return None


def earned(menu, symbols):
    """With the best word that the last one may become."""
    if not symbols:
        return 0
    if symbols[-1] == END:
        return served(menu, words_in(symbols[:-1]))
    if symbols[0] not in STARTS:
        return None
    *done, begun = words_in(symbols)
    ways = [served(menu, [*done, word]) for word in menu.most if word[: len(begun)] == begun]
    return max((each for each in ways if each is not None), default=None)


@pytest.mark.parametrize("seed", range(3))
def test_scores_follow_the_menus(seed):
    generator = random.Random(seed)
    menus = [random_menu(generator) for _ in range(12)]
    packed = pack_menus(menus, OTHERS.stop)
    for sentence, menu in list(enumerate(menus)) * 5:
        offered, written = [END, *sorted({symbol for word in menu.most for symbol in word})], []
        assert packed.symbols[sentence, packed.is_offered[sentence]].tolist() == offered
        while written[-1:] != [END]:
            scores = np.zeros((1, packed.symbols.shape[1]), np.float32)
            read = np.array([[START, *written]])
            (is_complete,) = hold_to_menus(scores, packed, np.array([sentence]), read, REWARD)
            after = {symbol: earned(menu, [*written, symbol]) for symbol in offered}
            expected = [
                FORBIDDEN if each is None else REWARD * (each - earned(menu, written))
                for each in after.values()
            ]
            assert scores[0].tolist() == expected + [FORBIDDEN] * (scores.shape[1] - len(expected))
            assert is_complete == (after[END] == sum(duty.times for duty in menu.duties[:MOST_DUTIES]))
            written.append(generator.choice([symbol for symbol, each in after.items() if each is not None]))
