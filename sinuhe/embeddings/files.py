"""Vector files: word2vec text and binary, fastText's .vec, and GloVe."""

import lzma
import re
import unicodedata
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
from xopen import xopen

from sinuhe.embeddings.decimals import LARGEST_VALUE, format_rows, parse_rows
from sinuhe.embeddings.vectors import Vectors
from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.storage.atomic import replacing
from sinuhe.storage.lines import is_standard_stream, open_bytes, read_lines

MAX_WORDS = 200_000
_BLOCK_ROWS = 128  # their text stays in the processor's cache
_DAMAGED = (EOFError, OSError, lzma.LZMAError, zlib.error)
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_HEADER = re.compile(r"\s*([0-9]{1,12})[ \t]+([1-9][0-9]{0,4})\s*")
# Only a space or a tab ends a word: published vectors have words with no-break spaces and U+2028.
_WORD = re.compile(r"[ \t]*([^ \t]*)")
_BINARY_HEADER = re.compile(rb"[0-9]{1,12} [1-9][0-9]{0,4}\n")
_TEXT_ROW = re.compile(rb"\s*[^ \t]+[ \t][\t -~]{3,}(\r?\n|\Z)")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1b]")

Block = tuple[list[str], np.ndarray]


def read_vectors(path: Path | str, max_words: int = MAX_WORDS, encoding: str = "utf-8-sig") -> Vectors:
    """The first `max_words` rows, with their words in NFC. Of a word's several rows, the first is kept."""
    path = Path(path)
    blocks = (
        _binary_blocks(path, max_words, encoding)
        if _is_binary(path)
        else _text_blocks(path, max_words, encoding)
    )
    words: dict[str, None] = {}
    matrices = []
    for block_words, matrix in blocks:
        first_seen = []
        for row, written in enumerate(block_words):
            word = unicodedata.normalize("NFC", written)
            if word not in words:
                words[word] = None
                first_seen.append(row)
        matrices.append(matrix[first_seen])
    if not words:
        raise InputError(f"{path} holds no vectors. Give a word2vec, fastText .vec or GloVe file.")
    return Vectors(list(words), np.concatenate(matrices))


def write_vectors(*outputs: tuple[Path, Vectors]) -> None:
    """Write each (path, vectors) as word2vec text, or binary if named .bin. All are written, or none."""
    if not outputs:
        return
    path, vectors = outputs[0]
    require_writable(*(path for path, _ in outputs))
    with replacing(path) as temporary:
        with xopen(temporary, "wb", threads=0) as file:
            _write(file, vectors, binary=_named_binary(path))
        write_vectors(*outputs[1:])


def require_writable(*paths: Path) -> None:
    for path in paths:
        if path.is_dir() or not path.parent.is_dir() or is_standard_stream(path):
            raise InputError(f"{path} cannot be written. Name a file in a directory that exists.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"{paths[0]} is named for two outputs. Give each its own file.")


def _write(file: IO[bytes], vectors: Vectors, *, binary: bool) -> None:
    file.write(b"%d %d\n" % vectors.matrix.shape)
    for first in range(0, len(vectors.words), _BLOCK_ROWS):
        words, matrix = (
            vectors.words[first : first + _BLOCK_ROWS],
            vectors.matrix[first : first + _BLOCK_ROWS],
        )
        if binary:
            rows = [b" " + row.tobytes() for row in matrix.astype("<f4")]
        else:
            rows = [row.encode() for row in format_rows(matrix)]
        file.write(b"".join(word.encode() + row + b"\n" for word, row in zip(words, rows, strict=True)))


def _named_binary(path: Path) -> bool:
    return re.search(r"\.bin(\.(gz|bz2|xz|zst))?$", path.name) is not None


def _is_binary(path: Path) -> bool:
    """Both word2vec formats start with the same header and go by any name, so the first row decides."""
    if not path.is_file():
        return _named_binary(path)  # a pipe can be read only once
    try:
        with open_bytes(path) as file:
            start = file.read(1 << 14)
    except _DAMAGED:
        return False  # the reader of lines explains it
    if start.startswith(_FASTTEXT_MODEL):
        raise InputError(f"{path} is a fastText model, not a list of vectors. Give its .vec file.")
    header = _BINARY_HEADER.match(start)
    if header is None or _TEXT_ROW.match(start, header.end()):
        return False
    return _named_binary(path) or _CONTROL_BYTE.search(start) is not None


def _text_blocks(path: Path, max_words: int, encoding: str) -> Iterator[Block]:
    lines = ((number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip())
    first = next(lines, None)
    if first is None:
        return
    header = _HEADER.fullmatch(first[1])
    width = int(header[2]) if header else max(1, len(_split_word(first[1])[1].split()))
    rows = islice(lines if header else chain([first], lines), max_words)
    count = 0
    while block := list(islice(rows, _BLOCK_ROWS)):
        words, values = zip(*(_split_word(line) for _, line in block), strict=True)
        matrix, unparsed = parse_rows(list(values), width)
        for row in unparsed:
            matrix[row] = _parse_row(values[row], width, f"{path}, line {block[row][0]}")
        count += len(block)
        yield list(words), matrix
    if header and count < min(int(header[1]), max_words):
        log.warning(
            "%s has %d rows, and its header promises %s. It may be cut short.", path, count, header[1]
        )


def _split_word(line: str) -> tuple[str, str]:
    word = _WORD.match(line)
    assert word is not None
    return word[1], line[word.end() :]


def _parse_row(text: str, width: int, place: str) -> list[float]:
    """The slow way, which reads rarer spellings of numbers and can say what is wrong."""
    remedy = f"Each line must be one word and {width} numbers, separated by spaces; mend or remove this one."
    fields = text.split()
    if len(fields) != width:
        raise InputError(f"{place}: {len(fields)} values, not {width}. {remedy}")
    try:
        values = [float(field) for field in fields]
    except ValueError as error:
        raise InputError(f"{place}: {error}. {remedy}") from None
    if not all(abs(value) < LARGEST_VALUE for value in values):
        raise InputError(f"{place}: a value is NaN or beyond ±{LARGEST_VALUE:g}. {remedy}")
    return values


def _binary_blocks(path: Path, max_words: int, encoding: str) -> Iterator[Block]:
    remedy = "Copy the file again, or give word2vec's text format."
    row = 1
    try:
        with open_bytes(path) as file:
            count, width = map(int, file.readline(64).split())
            count = min(count, max_words)
            while row <= count:
                words, matrix = [], np.empty((min(_BLOCK_ROWS, count + 1 - row), width), np.float32)
                for vector in matrix:
                    words.append(_read_binary_word(file).decode(encoding))
                    vector[:] = _read_binary_vector(file, width)
                    row += 1
                yield words, matrix
    except UnicodeError as error:
        raise InputError(
            f"{path}, vector {row}: {error}. Name the words' encoding with --encoding."
        ) from None
    except (ValueError, LookupError, *_DAMAGED) as error:
        raise InputError(f"{path}, vector {row}: {error}. {remedy}") from None


def _read_binary_word(file: IO[bytes]) -> bytes:
    word = bytearray()
    while (byte := file.read(1)) not in (b" ", b""):
        word += byte
    return bytes(word.lstrip(b"\n"))


def _read_binary_vector(file: IO[bytes], width: int) -> np.ndarray:
    content = file.read(4 * width)
    if len(content) < 4 * width:
        raise ValueError("the file is cut short")
    vector = np.frombuffer(content, "<f4")
    if not np.abs(vector).max() < LARGEST_VALUE:
        raise ValueError(f"a value is NaN or beyond ±{LARGEST_VALUE:g}")
    return vector
