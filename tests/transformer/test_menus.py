import random

import numpy as np
import pytest

from sinuhe.transformer.menus import FORBIDDEN, MOST_DUTIES, Duty, Menu, hold_to_menus, pack_menus
from sinuhe.transformer.subwords import END, START

SYMBOLS = range(5, 12)


def random_menu(generator):
    most = {symbol: generator.randint(1, 3) for symbol in generator.sample(SYMBOLS, generator.randint(1, 6))}
    count = generator.choice([0, 1, 3, MOST_DUTIES + 2])
    return Menu(most, [Duty(generator.sample(SYMBOLS, 3), generator.randint(1, 2)) for _ in range(count)])


@pytest.mark.parametrize("seed", range(3))
def test_scores_follow_the_menus(seed):
    generator = random.Random(seed)
    menus = [random_menu(generator) for _ in range(8)]
    packed, sentences = pack_menus(menus, SYMBOLS.stop), np.arange(40) % len(menus)
    read = [[START, *generator.choices(list(menus[each].most), k=4)] for each in sentences]
    scores = np.zeros((len(read), packed.symbols.shape[1]), np.float32)
    is_complete = hold_to_menus(scores, packed, sentences, np.array(read), 2.0)
    for sentence, own, row, complete in zip(sentences, read, scores, is_complete, strict=True):
        most, duties = menus[sentence]
        owed = [
            each.symbols for each in duties[:MOST_DUTIES] if sum(map(own.count, each.symbols)) < each.times
        ]
        expected = [
            2 * sum(symbol in each for each in owed) if own.count(symbol) < times else FORBIDDEN
            for symbol, times in ({END: 1} | most).items()
        ]
        assert row.tolist() == expected + [FORBIDDEN] * (len(row) - len(expected))
        assert complete == (not owed)
