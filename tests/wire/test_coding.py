import numpy as np
import pytest

from sinuhe.wire.coding import decode_ids, decode_values, encode_ids, encode_values
from sinuhe.wire.messages import Refusal


@pytest.mark.parametrize("seed", range(20))
def test_ids_come_back(seed):
    chance = np.random.default_rng(seed)
    lengths = chance.choice([0, 1, 1, 2, 9, 254, 255, 256, 70_000], 2 * seed)
    ids = np.flatnonzero(np.repeat(np.arange(len(lengths)) % 2, lengths)).astype(np.int32)
    assert np.array_equal(decode_ids(*encode_ids(ids), lengths.sum()), ids)
    if len(ids):
        with pytest.raises(Refusal, match="must be below"):
            decode_ids(*encode_ids(ids), ids[-1])


def test_a_run_takes_two_bytes_and_cannot_name_more_than_a_message_holds():
    assert sum(part.nbytes for part in encode_ids(np.r_[5:100, 200:300])) == 4
    with pytest.raises(Refusal, match="limit of 64 MB"):
        decode_ids(np.uint8([0, 255]), np.int32([10**9]), 2 * 10**9)


def test_values_keep_their_precision_and_stay_finite():
    weights, squares = np.float32([-7.3, 0.001, 0, 1e9]), np.float32([1e-3, 1.1, 777, 1e12])
    back = decode_values(*encode_values(weights, squares), 4)
    np.testing.assert_allclose(back[0], [-7.3, 0.001, 0, 65504], rtol=2**-11)
    np.testing.assert_allclose(back[1], squares, rtol=1 / 8)
    least, most = decode_values(*encode_values(weights[:2], np.float32([0, 1e30])), 2)[1]
    assert least < 1e-6 and 1e13 < most < 1e14
