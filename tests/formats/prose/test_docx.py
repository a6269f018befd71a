import io
import zipfile
from random import Random

import docx
import pytest
from lxml import etree

from prose_helpers import filled, opened, rewritten, texts
from sinuhe.errors import InputError

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
STYLES = '<style w:styleId="Quelle"><name w:val="Source Code"/></style>'


def run(text, properties=""):
    return f"<r>{properties and f'<rPr>{properties}</rPr>'}<t>{text}</t></r>"


def field(code, result):
    begin, separate, end = (
        f'<r><fldChar w:fldCharType="{kind}"/></r>' for kind in ("begin", "separate", "end")
    )
    return f"{begin}<r><instrText>{code}</instrText></r>{separate}{run(result)}{end}"


def package(content, prolog="", **others):
    """An archive whose body is a paragraph with this content."""
    parts = {"document": f"<body><p>{content}</p></body>", "styles": STYLES, **others}
    kinds = {name: "document.main" if name == "document" else name for name in parts}
    types = "".join(
        f'<Override PartName="/word/{n}.xml" ContentType="{TYPE}.{kinds[n]}+xml"/>' for n in parts
    )
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", f"<Types>{types}</Types>")
        for name, xml in parts.items():
            archive.writestr(f"word/{name}.xml", f'{prolog}<{name} xmlns="{W}" xmlns:w="{W}">{xml}</{name}>')
    return output.getvalue()


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def paragraph_of(content):
    xml = members(content)["word/document.xml"].decode().replace(' xml:space="preserve"', "")
    return xml[xml.index("<p>") + 3 : xml.rindex("</p>")].replace("<w:", "<").replace("</w:", "</")


BOLD, DELETED = "<b/>", '<del w:id="1"><r><delText>alt</delText></r></del>'
START, END = '<commentRangeStart w:id="1"/>', '<commentRangeEnd w:id="1"/><r><commentReference w:id="1"/></r>'
NOTE = '<r><footnoteReference w:id="2"/></r>'
MARK = '<bookmarkStart w:id="0"/><bookmarkEnd w:id="0"/>'


@pytest.mark.parametrize(
    ("source", "translations", "expected"),
    [
        (
            run("Ein Hu") + "<proofErr/>" + MARK + '<r w:rsidR="1"><t>nd läuft.</t></r>',
            {"Ein Hund läuft.": "A dog & <b>\x01."},
            run("A dog &amp; &lt;b&gt;.") + MARK,
        ),
        (
            run("Ein ") + run("ro", BOLD) + run("ter ", BOLD) + run("Hut") + NOTE,
            {"Ein <1>roter</1> Hut<2/>": "Un chapeau<2/> <1>rouge</1>"},
            run("Un chapeau") + NOTE + run(" ") + run("rouge", BOLD),
        ),
        (run("H", BOLD) + run("unde"), {"Hunde": "Dogs"}, run("Dogs")),
        (
            run("Hund", '<b/><lang w:val="de-DE"/>') + "<r><tab/><t>Katze</t></r>",
            {"Hund": "Dog", "Katze": "Cat"},
            run("Dog", '<b/><lang w:val="en"/>') + "<r><tab/></r>" + run("Cat"),
        ),
        (
            run("Siehe ") + f'<hyperlink w:anchor="a">{run("hier")}</hyperlink>',
            {"Siehe <1>hier</1>": "<1>Here</1> it is"},
            f'<hyperlink w:anchor="a">{run("Here")}</hyperlink>' + run(" it is"),
        ),
        (
            run("Seite ") + field("PAGE", "1") + run(" im ") + field('HYPERLINK "u"', "Netz"),
            {"Seite <1/> im <2>Netz</2>": "<2>Web</2> page <1/>"},
            field('HYPERLINK "u"', "Web") + run(" page ") + field("PAGE", "1"),
        ),
        (
            run("Zwei Hund") + f"<ins>{run('e')}</ins>{DELETED}" + run(" laufen."),
            {"Zwei <1>Hunde</1> laufen.": "Two <1>dogs</1> run."},
            run("Two ") + f"<ins>{run('dogs')}</ins>{DELETED}" + run(" run."),
        ),
        (
            run("Ein ") + START + run("Hund") + END + run(" bellt"),
            {"Ein <1>Hund</1> bellt": "A <1>dog</1> barks"},
            run("A ") + START + run("dog") + END + run(" barks"),
        ),
        (run("Ein ") + START + run("Hund"), {"Ein Hund": "A dog"}, START + run("A dog")),
        (
            run("Nimm ") + run("l", '<rStyle w:val="Quelle"/>') + run("s", '<rStyle w:val="Quelle"/>'),
            {"Nimm <1/>": "Use <1/>"},
            run("Use ") + run("l", '<rStyle w:val="Quelle"/>') + run("s", '<rStyle w:val="Quelle"/>'),
        ),
        (
            "<r><t>Ein Hund</t><br/><t>läuft.</t></r>",
            {"Ein Hund <1/> läuft.": "A dog <1/> runs."},
            run("A dog") + "<r><br/></r>" + run("runs."),
        ),
        (
            run("Siehe ") + f"<r><pict><txbxContent><p>{run('Kasten')}</p></txbxContent></pict></r>",
            {"Siehe <1/>": "See <1/>", "Kasten": "Box"},
            run("See ") + f"<r><pict><txbxContent><p>{run('Box')}</p></txbxContent></pict></r>",
        ),
        (
            f"<sdt><sdtPr/><sdtContent>{run('Name')}</sdtContent></sdt>" + run("geheim", "<vanish/>"),
            {"Name": "Nom"},
            f"<sdt><sdtPr/><sdtContent>{run('Nom')}</sdtContent></sdt>" + run("geheim", "<vanish/>"),
        ),
        ('<pPr><pStyle w:val="Quelle"/></pPr>' + run("print"), {}, None),
    ],
)
def test_runs_are_one_sentence_and_markup_follows_its_words(tmp_path, source, translations, expected):
    document = opened(tmp_path, "a.docx", package(source))
    assert texts(document) == list(translations)
    assert paragraph_of(filled(document, translations)) == (expected or source)


def test_notes_and_comments_are_translated(tmp_path):
    others = {name: f"<p>{run(name)}</p>" for name in ("comments", "endnotes", "footnotes")}
    output = members(filled(opened(tmp_path, "a.docx", package("", **others)), str.upper))
    assert [etree.fromstring(output[f"word/{name}.xml"]).findtext(".//{*}t") for name in others] == [
        name.upper() for name in others
    ]


@pytest.fixture(scope="module")
def letter():
    document = docx.Document()
    document.add_heading("Der Titel")
    paragraph = document.add_paragraph("Ein ")
    paragraph.add_run("roter").bold = True
    paragraph.add_run(" Hut.")
    document.add_table(1, 2).cell(0, 1).text = "Die Zelle"
    document.sections[0].header.paragraphs[0].text = "Der Kopf"
    document.sections[0].footer.paragraphs[0].text = "2024"
    document.save(output := io.BytesIO())
    return output.getvalue()


def test_another_reader_finds_the_translation_and_other_members_are_the_same(tmp_path, letter):
    output = filled(opened(tmp_path, "a.docx", letter), str.upper)
    document = docx.Document(io.BytesIO(output))
    assert [(each.style.name, each.text) for each in document.paragraphs] == [
        ("Heading 1", "DER TITEL"),
        ("Normal", "EIN ROTER HUT."),
    ]
    assert [each.text for each in document.paragraphs[1].runs if each.bold] == ["ROTER"]
    assert document.tables[0].cell(0, 1).text == "DIE ZELLE"
    assert document.sections[0].header.paragraphs[0].text == "DER KOPF"
    before, after = members(letter), members(output)
    assert list(before) == list(after)
    assert {name for name in before if before[name] != after[name]} == {
        "word/document.xml",
        "word/header1.xml",
    }


def test_any_translation_is_read_back_as_text(tmp_path, letter):
    document, random = opened(tmp_path, "a.docx", letter), Random(1)
    for _ in range(5):
        translations = {text: " ".join(rewritten(text, random).split()) for text in texts(document)}
        title = docx.Document(io.BytesIO(filled(document, translations))).paragraphs[0]
        assert title.text == translations["Der Titel"]


def test_a_translation_without_its_stand_ins_leaves_the_paragraph(tmp_path, letter):
    document = opened(tmp_path, "a.docx", letter)
    assert document.gaps[1].fill("A red hat.", "memory", ()) is None
    assert members(document.render()) == members(letter)


def declaring(content, size):
    """With another size for its last member in the archive's directory."""
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + size.to_bytes(4, "little") + content[at + 4 :]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a DOCX file"),
        (package("")[:200], "not a DOCX file, or is damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "has a password, or is an old .doc"),
        (b"PK\x05\x06" + bytes(18), "holds no Word document"),
        (package("<r>"), "word/document.xml is not valid XML"),
        (package("", prolog='<!DOCTYPE a [<!ENTITY b "c">]>'), "DOCTYPE"),
        (declaring(package(""), 2 << 30), "limit of 1 GB"),
        (declaring(package(""), 200 << 20), "limit of 100 MB"),
        (declaring(package(""), 10), "damaged"),
    ],
    ids=range(9),
)
def test_what_is_not_a_document_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        opened(tmp_path, "a.docx", content)
