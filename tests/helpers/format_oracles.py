"""Other projects' readers. Each fails on an invalid file, and gives what it holds for the key `plain`."""

import json
import plistlib
import re

import polib
import yaml
from fluent.syntax import ast, parse
from lxml import etree, html
from markdown_it import MarkdownIt
from translate.storage import properties, resx, xliff

from formats_helpers import run_oracle

_JAVA = """class Read { public static void main(String[] names) throws Exception {
    var bundle = new java.util.PropertyResourceBundle(new java.io.FileInputStream(names[0]));
    java.text.MessageFormat.format(bundle.getString("quoted"), 1);
    System.out.write(bundle.getString("plain").getBytes("UTF-8"));
    System.out.flush();
} }"""


def _android(path):
    folder = path.parent / "res" / "values"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / path.name).write_bytes(path.read_bytes())
    run_oracle("aapt2", "compile", folder / path.name, "-o", path.parent)
    dump = run_oracle("aapt2", "dump", "apc", path.parent / "values_strings.arsc.flat")
    value = re.search(r'string/plain\n\s+\(\) "(.*?)"(?: src=[^\n]*)?\n\s+resource', dump, re.DOTALL)[1]
    return re.sub(r"\n +", "\n", value)  # the dump indents it


def _strings(path):
    return next(
        it.source
        for it in properties.stringsutf8file.parsestring(path.read_bytes()).units
        if it.name == "plain"
    )


def _stringsdict(path):
    run_oracle("plistutil", "-i", path, "-o", path.with_suffix(".bin"))
    return plistlib.loads(path.with_suffix(".bin").read_bytes())["plain"]["NSStringLocalizedFormatKey"]


def _json(path):
    value = json.loads(path.read_bytes())["plain"]
    return value if isinstance(value, str) else value["message"]


def _properties(path):
    (program := path.with_name("Read.java")).write_text(_JAVA)
    return run_oracle("java", "-XX:TieredStopAtLevel=1", program, path)


def _resx(path):
    run_oracle("xmllint", "--noout", path)
    return next(
        it.target for it in resx.RESXFile.parsestring(path.read_bytes()).units if it.getid() == "plain"
    )


def _fluent(path):
    body = parse(path.read_text()).body
    assert not any(isinstance(entry, ast.Junk) for entry in body)
    pattern = next(it.value for it in body if isinstance(it, ast.Message) and it.id.name == "plain")
    return "".join(getattr(it, "expression", it).value for it in pattern.elements)


def _qt(path):
    assert "Removed plural forms" not in run_oracle("lrelease", path, "-qm", path.with_suffix(".qm"))
    back = etree.fromstring(run_oracle("lconvert", "-of", "ts", path.with_suffix(".qm")).encode())
    return back.xpath("string(//message[source='open the door']/translation)")


def _xliff(path):
    run_oracle("xmllint", "--noout", path)
    return xliff.xlifffile.parsestring(path.read_bytes()).units[0].xmlelement.findtext("{*}target")


def _po(path):
    run_oracle("msgfmt", "--check", "--use-fuzzy", "-o", path.with_suffix(".mo"), path)
    return polib.mofile(str(path.with_suffix(".mo"))).find("open the door").msgstr


def _html(text):
    return html.fromstring(text).find(".//p").text_content()


ORACLES = {
    "strings.xml": _android,
    "a.strings": _strings,
    "a.stringsdict": _stringsdict,
    **dict.fromkeys(["a.json", "a.arb", "messages.json"], _json),
    "a.yml": lambda path: yaml.safe_load(path.read_text())["ru"]["plain"],
    "a.properties": _properties,
    "a.resx": _resx,
    "a.ftl": _fluent,
    "a.ts": _qt,
    "a.xlf": _xliff,
    "a.po": _po,
    "a.html": lambda path: _html(path.read_text()),
    "a.md": lambda path: _html(MarkdownIt().render(path.read_text())),
}
