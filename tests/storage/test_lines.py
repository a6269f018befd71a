import bz2
import gzip
import lzma
import subprocess
import sys

import pytest

from sinuhe.errors import InputError
from sinuhe.storage.lines import MAX_LINE_BYTES, read_lines, writing_lines

CLEAN = "Größe\n\nzwei Wörter\n".encode()
ARCHIVES = {".gz": gzip, ".bz2": bz2, ".xz": lzma}


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("crlf", CLEAN.replace(b"\n", b"\r\n"), "utf-8-sig"),
        ("no final newline é", CLEAN[:-1], "utf-8-sig"),
        ("bom", b"\xef\xbb\xbf" + CLEAN, "UTF8"),
        ("windows", CLEAN.decode().encode("cp1252"), "cp1252"),
        ("notepad", CLEAN.decode().encode("utf-16"), "utf-16"),
        *((f"a{suffix}", module.compress(CLEAN), "utf-8-sig") for suffix, module in ARCHIVES.items()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_reads_as_the_clean_file(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content)
    assert list(read_lines(tmp_path / name, encoding)) == ["Größe", "", "zwei Wörter"]


def test_only_a_line_feed_ends_a_line(tmp_path):
    (tmp_path / "a").write_bytes("a\rb\u2028c\x85d\fe\nf\n".encode())
    assert list(read_lines(tmp_path / "a")) == ["a\rb\u2028c\x85d\fe", "f"]


@pytest.mark.parametrize("text", ["a\rb", "a\rb\r", "some words\r" * 200_000], ids=["bare", "ended", "2 MB"])
@pytest.mark.parametrize(("name", "encoding"), [("a", "utf-8"), ("a", "utf-16"), ("a.gz", "utf-8")])
def test_a_file_with_only_carriage_returns_is_refused(tmp_path, text, name, encoding):
    data = text.encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(data) if name == "a.gz" else data)
    with pytest.raises(InputError, match=r"line 1: its lines end with CR alone.*LF or CRLF"):
        next(read_lines(tmp_path / name, encoding))


@pytest.mark.parametrize(("data", "lines"), [(b"a\r", ["a"]), (b"a\nb\rc", ["a", "b\rc"])])
def test_a_carriage_return_in_an_unended_last_line_is_not_refused(tmp_path, data, lines):
    (tmp_path / "a").write_bytes(data)
    assert list(read_lines(tmp_path / "a")) == lines


@pytest.mark.parametrize("good_lines", [0, 2, 5000])
def test_a_decoding_error_names_its_line(tmp_path, good_lines):
    (tmp_path / "a").write_bytes(b"fine\n" * good_lines + b"caf\xe9\nmore\n")
    with pytest.raises(InputError, match=rf"a, line {good_lines + 1}: not valid utf-8.*--encoding"):
        list(read_lines(tmp_path / "a"))


@pytest.mark.parametrize("suffix", ARCHIVES)
@pytest.mark.parametrize("damage", [lambda data: data[:-12], lambda data: b"not an archive at all"])
def test_a_damaged_archive_is_refused(tmp_path, suffix, damage):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(damage(ARCHIVES[suffix].compress(CLEAN * 100)))
    with pytest.raises(InputError, match=rf"a\{suffix}, line \d+: the file is truncated or damaged"):
        list(read_lines(path))


def test_the_line_limit_counts_bytes(tmp_path):
    (tmp_path / "a").write_bytes(b"a" * MAX_LINE_BYTES + b"\r\n" + "é".encode() * (MAX_LINE_BYTES // 2 + 1))
    lines = read_lines(tmp_path / "a")
    assert len(next(lines)) == MAX_LINE_BYTES
    with pytest.raises(InputError, match=r"line 2: .* 1 MB"):
        next(lines)


@pytest.mark.parametrize(
    ("name", "encoding", "message"),
    [
        ("none", "utf-8", "does not exist"),
        (".", "utf-8", "directory"),
        ("a", "hex", "not an encoding"),
        ("a", "utf-8", "NUL"),
    ],
)
def test_other_bad_inputs(tmp_path, name, encoding, message):
    (tmp_path / "a").write_bytes("text".encode("utf-16-le"))
    with pytest.raises(InputError, match=message):
        list(read_lines(tmp_path / name, encoding))


def test_standard_streams_pass_each_line_on_at_once():
    program = (
        "from sinuhe.storage.lines import read_lines, writing_lines\n"
        "with writing_lines('-') as output:\n"
        "    for line in read_lines('-'): print(line.upper(), file=output)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=-1, stdout=-1, bufsize=0) as process:
        for word in ("é", "b"):
            process.stdin.write(f"{word}\n".encode())
            assert process.stdout.readline() == f"{word.upper()}\n".encode()
    assert process.returncode == 0


def test_writing_is_compressed_and_whole_or_absent(tmp_path):
    path = tmp_path / "out.gz"
    with writing_lines(path) as file:
        file.write("é\n")
    with pytest.raises(KeyboardInterrupt), writing_lines(path) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert gzip.decompress(path.read_bytes()) == "é\n".encode()
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(InputError, match="no directory"), writing_lines(tmp_path / "none" / "out"):
        pass
