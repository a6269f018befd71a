"""Tasks for the runners' tests. Workers import this module, so it stays light."""

import ctypes
import os
import signal
import time

import numpy as np

from sinuhe.arrays.ragged import Ragged


def look_up(chunk, table, label):
    return Ragged(table.tokens[chunk], table.offsets), [label, {"first": int(chunk[0])}]


def split_by_remainder(chunk, partitions, scale):
    return [chunk[chunk % partitions == number] * scale for number in range(partitions)]


def join(pieces, scale):
    return np.concatenate(pieces) + scale


def split_slowly(chunk, partitions, scale):
    time.sleep(0.05)
    return split_by_remainder(chunk, partitions, scale)


def process_id(chunk, *shared):
    return os.getpid()


def is_plain(array):
    return type(array) is np.ndarray and array.flags.writeable and array.flags.aligned


def are_plain(chunk, table):
    return is_plain(chunk) and is_plain(table.tokens)


def pieces_are_plain(pieces, scale):
    return all(map(is_plain, pieces))


def mapped_file(chunk, table):
    return str(table.base.filename)


def blas_threads(chunk):
    from threadpoolctl import threadpool_info

    return max(library["num_threads"] for library in threadpool_info())


def fail(chunk, *arguments):
    raise arguments[-1]


def kill_own_worker(chunk, test_process):
    assert os.getpid() != test_process
    os.kill(os.getpid(), signal.SIGKILL)


def announce_and_hold_the_gil(chunk):
    os.write(1, b"working\n")
    ctypes.PyDLL(None).sleep(60)
