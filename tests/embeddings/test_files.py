import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sinuhe.embeddings import Vectors, index_pairs, read_dictionary, read_vectors, write_vectors
from sinuhe.embeddings.decimals import format_rows, parse_rows
from sinuhe.errors import InputError

WORDS = ["the", "café", "no\u00a0break", "line\u2028end", "7"]
MATRIX = np.array([[1, -2.5], [0.125, 3e-5], [0, 0], [4, 5], [-6, 70]], np.float32)
ROWS = ["the 1 -2.5", "café 0.125 3e-05", "no\u00a0break 0 0", "line\u2028end +4. 5", "7 -6 .7E2"]
TEXT = "\n".join(["5 2", *ROWS, ""])


def binary(separator):
    return b"5 2\n" + b"".join(
        f"{word} ".encode() + row.tobytes() + separator for word, row in zip(WORDS, MATRIX, strict=True)
    )


def saved(tmp_path, content, name="some vectors.vec"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


FORMS = {
    "word2vec.txt": TEXT,
    "fasttext.vec": TEXT.replace("\n", " \n"),
    "glove.txt": "\n".join(ROWS),
    "windows.vec": "\ufeff" + TEXT.replace("\n", "\r\n") + "\r\n",
    "tabs.vec": TEXT.replace(" ", "\t"),
    "decomposed.vec": TEXT.replace("é", "e\u0301"),
    "duplicate.vec": TEXT.replace("5 2", "6 2") + "the 9 9\n",
    "text.vec.gz": gzip.compress(TEXT.encode()),
    "text.bin": TEXT,
    "word2vec.bin": binary(b"\n"),
    "gensim.w2v": binary(b""),
    "binary.bin.gz": gzip.compress(binary(b"\n")),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_as_the_clean_file(tmp_path, name):
    path = saved(tmp_path, FORMS[name], name)
    assert read_vectors(path).words == WORDS
    assert_array_equal(read_vectors(path).matrix, MATRIX)
    assert read_vectors(path, max_words=2).words == WORDS[:2]


def test_a_named_encoding_is_used(tmp_path):
    assert read_vectors(saved(tmp_path, TEXT.encode("utf-16")), encoding="utf-16").words == WORDS


def test_rows_past_the_limit_are_not_read(tmp_path):
    assert read_vectors(saved(tmp_path, "2500000 2\na 1 2\nb broken\n"), max_words=1).words == ["a"]


def test_missing_rows_are_warned_of(tmp_path, caplog):
    assert read_vectors(saved(tmp_path, "3 2\na 1 2\n")).words == ["a"]
    assert "header promises 3" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("2 2\na 1\nb 1 2\n", "line 2: 1 values, not 2"),
        ("a 1 2\n\nb 1 2 3\n", "line 3: 3 values, not 2"),
        ("a 1 2\nb 1-2\n", "line 2: 1 values, not 2"),
        ("a 1 2\nb\n", "line 2: 0 values"),
        ("a 1 2\nb 1,5 2\n", "line 2: .*'1,5'"),
        ("a 1 2\nb nan 2\n", "line 2: a value is NaN"),
        ("a 1 2\nb 1e39 2\n", "line 2: a value is NaN or beyond"),
        ("", "holds no vectors"),
        ("0 300\n", "holds no vectors"),
        (binary(b"")[:-3], "vector 5: the file is cut short"),
        ((793712314).to_bytes(4, "little") + bytes(40), "is a fastText model"),
    ],
)
def test_bad_vectors_are_explained(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_vectors(saved(tmp_path, content))


@pytest.mark.parametrize("name", ["out.vec", "out.vec.gz", "out.bin"])
def test_written_files_open_in_gensim_and_here(tmp_path, name):
    write_vectors((tmp_path / name, Vectors(WORDS, MATRIX)))
    opened = KeyedVectors.load_word2vec_format(str(tmp_path / name), binary=name.endswith(".bin"))
    assert opened.index_to_key == WORDS
    assert_allclose(opened.vectors, MATRIX, atol=1e-6)
    assert_array_equal(read_vectors(tmp_path / name).matrix, opened.vectors)


def test_a_failed_write_leaves_both_outputs(tmp_path):
    first, second = saved(tmp_path, "old", "first.vec"), saved(tmp_path, "old", "second.vec")
    with pytest.raises(ValueError):
        write_vectors((first, Vectors(WORDS, MATRIX)), (second, Vectors(WORDS[:2], MATRIX)))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.floats(-(2.0**40), 2.0**40, width=32), min_size=1, max_size=6))
def test_formatting_keeps_seven_digits_of_the_largest_value(values):
    text = format_rows(np.array([values], np.float32))[0]
    assert_allclose(
        [float(field) for field in text.split()], values, rtol=0, atol=1e-6 * max(map(abs, values))
    )


@settings(deadline=None, derandomize=True, max_examples=500)
@given(
    st.text("0123456789+-.eE \t", max_size=14)
    | st.from_regex(r"-?[0-9]\.[0-9]{1,20} 2e-[0-9]", fullmatch=True)
)
def test_what_the_kernel_parses_is_what_python_parses(line):
    matrix, unparsed = parse_rows([line, "1.5 -2e-3"], 2)
    assert_array_equal(matrix[1], np.float32([1.5, -2e-3]))
    assert 1 not in unparsed
    if len(unparsed) == 0:
        assert_allclose(matrix[0], np.float32([float(field) for field in line.split()]), rtol=2e-7)


def test_dictionaries_split_at_tabs_or_spaces(tmp_path):
    text = "\ufeffdog Hund\r\n\ndog\tRüde\t0.71\ncat  Katze Kater \n"
    text += "ice cream\tEis\ndog Hund\nten 10\ncafe\u0301 Café"
    assert read_dictionary(saved(tmp_path, text)) == [
        *[("dog", "Hund"), ("dog", "Rüde"), ("cat", "Katze"), ("cat", "Kater")],
        *[("ice cream", "Eis"), ("ten", "10"), ("café", "Café")],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b\nc,d\n", "line 2: 'c,d' has no translation"),
        ("\n", "no pairs"),
        ("a b\rc d", "line 1: its lines end with CR alone"),
    ],
)
def test_bad_dictionaries_are_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_dictionary(saved(tmp_path, text))


def test_a_dictionary_with_no_pair_in_the_vocabulary_reports_its_coverage():
    with pytest.raises(InputError, match=r"coverage of 0%.* 2 pairs .*1 have the source word, 0 the target"):
        index_pairs([("a", "b"), ("c", "d")], {"a": 0}, {"a": 0})
