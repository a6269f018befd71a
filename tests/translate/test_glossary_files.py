import pytest

from sinuhe.cli.translate import terms_in
from sinuhe.errors import InputError
from sinuhe.settings import Settings

TBX = """<martif type="TBX"><text><body><termEntry>
<langSet xml:lang="en-GB">
  <tig><term>lea</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
  <tig><term>field</term></tig>
  <ntig><termGrp><term>meadow</term>
    <termNote type="administrativeStatus">preferredTerm</termNote></termGrp></ntig>
</langSet>
<langSet xml:lang="de"><tig><term>Wiese</term></tig><tig><term>Aue</term></tig></langSet>
</termEntry></body></text></martif>"""
TERMS = [("Wiese", "meadow"), ("Aue", "meadow")]


def terms(path, content, encoding="utf-8"):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return terms_in(path, Settings(source_language="de", target_language="en"), encoding)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tbx", TBX),
        (
            "a.xml",
            TBX.replace("martif", "tbx").replace("termEntry", "conceptEntry").replace("langSet", "langSec"),
        ),
        ("omegat.txt", "# Glossary -*- coding: utf-8 -*-\nWiese\tmeadow\ta comment\nAue\tmeadow\n"),
    ],
    ids=["TBX 2", "TBX 3", "OmegaT"],
)
def test_the_glossaries_of_other_tools(tmp_path, name, content):
    assert terms(tmp_path / name, content) == TERMS


def test_a_list_of_names_is_kept_as_it_is(tmp_path):
    assert terms(tmp_path / "a.txt", "Visual Studio\nWindows 11\n") == [
        ("Visual Studio", ""),
        ("Windows 11", ""),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Wiese meadow\nAue meadow\n", "only one column. Put a tab"),
        ("a.txt", "# a comment\n", "holds no terms"),
        ("a.tbx", TBX.replace("en-GB", "fr"), "holds de, fr"),
        ("a.tbx", "<martif/>", "holds no terms"),
        ("a.json", '{"Wiese": "meadow"}', "holds one language"),
        ("a.xlsx", "PK", "is a workbook"),
        ("a.tsv", "Mädchen\tlass".encode("cp1252"), "with --glossary-encoding"),
    ],
)
def test_a_glossary_with_no_usable_term_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        terms(tmp_path / name, content)
