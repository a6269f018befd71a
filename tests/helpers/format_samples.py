"""A file of each format, before and after it is put into Russian by shouting.

«text» is put in capitals, and «before¦after» is stated in full. All else must stay as it is.
"""

import re

_REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
SAMPLES = {
    "strings.xml": r"""<?xml version='1.0' encoding="utf-8"?>
<!DOCTYPE resources [<!ENTITY brand "Fox > all">]>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
  <!-- for the title -->
  <string name='plain' >«open the door»</string>
  <string name="fixed" translatable="false">as it is</string>
  <string name="same">@string/plain</string>
  <string name="empty"/>
  <string name="escapes">«don\'t \"go\"\n1 &lt; 2 &#8230;¦DON\'T \"GO\"\n1 &lt; 2 …»</string>
  <string name="quoted">"«  it's far ¦  IT\'S FAR »"</string>
  <string name="wrapped">
      «two
      lines¦TWO LINES»
  </string>
  <string name="rich">«a» <b>«bold»</b> <xliff:g id="n" example="tom">%1$s</xliff:g> «in» &brand;</string>
  <string name="html"><![CDATA[«see» <a href=\"x\">«this»</a>]]></string>
  <string-array name="days"><item>«monday»</item><item>@string/plain</item></string-array>
  <plurals name="files">
    <item quantity="one">«one file¦%d FILES»</item>«¦
    <item quantity="few">%d FILES</item>
    <item quantity="many">%d FILES</item>»
    <item quantity="other">%d «files»</item>
  </plurals>
  <color name="red">#f00</color>
</resources>
""",
    "a.strings": r"""/* for the title; "a" = "b"; */
"plain"  =  "«open the door»"; /* remark */
escapes = "«say \"%@\" \U00e9\n¦SAY \"%@\" É\n»";
"alone"«¦ = "ALONE"»;

/* Do not translate. */
"fixed" = "as it is";
""",
    "a.stringsdict": """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0"><dict>
\t<key>plain</key><dict><key>NSStringLocalizedFormatKey</key><string>«open the door»</string></dict>
\t<key>found</key>
\t<dict>
\t\t<key>NSStringLocalizedFormatKey</key><string>«found» %#@files@</string>
\t\t<key>files</key>
\t\t<dict>
\t\t\t<key>NSStringFormatSpecTypeKey</key><string>NSStringPluralRuleType</string>
\t\t\t<key>NSStringFormatValueTypeKey</key><string>d</string>
\t\t\t<key>zero</key><string>«nothing»</string>
\t\t\t<key>one</key><string>%d «file»</string>«¦
\t\t\t<key>few</key><string>%d FILES</string>
\t\t\t<key>many</key><string>%d FILES</string>»
\t\t\t<key>other</key><string>%d «files»</string>
\t\t</dict>
\t</dict>
</dict></plist>
""",
    "a.json": r"""{
   "plain" : "«open the door»", "size": 1.50, "on": true, "none": null, "empty": "",
   "nested": {"list": ["«first»", {"deep": "«say \"it\"\n¦SAY \"IT\"\n»"}], "path": "1\/2"},
   "gender_other": "«other»", "step_one": "«begin»", "step_two": "«end»",
   "file_one": "{{count}} «file»",«¦
   "file_few": "{{count}} FILES",
   "file_many": "{{count}} FILES",»
   "file_other": "{{count}} «files»"
}
""",
    "a.arb": """{
  "@@locale": "«en¦ru»",
  "plain": "«open the door»",
  "@plain": {"description": "as it is", "placeholders": {"name": {"type": "String"}}},
  "logo": "images/logo",
  "@logo": {"type": "image"}
}
""",
    "messages.json": """{
  "plain": {"message": "«open the door»", "description": "as it is"},
  "hello": {"message": "«hello» $user$, $$1", "placeholders": {"user": {"content": "$1", "example": "tom"}}}
}
""",
    "a.yml": """# about
---
«en¦ru»:
  plain: «open the door»  # remark
  single: '«it''s»'
  double: "«a\\tb¦A\\tB»"
  order:
  - :year
  - «first»
  flow: [«a», {b: «c»}]
  date: {order: [year, month]}
  enabled: yes
  size: 1.50
  base: &base «shared»
  again: *base
  # NOI18N
  fixed: as it is
  literal: |
    «two»
      «lines»

  folded: >-
    «one
    line¦ONE LINE»
  files:
    zero: «nothing»
    one: "%{count} «file»"«¦
    few: "%{count} FILES"
    many: "%{count} FILES"»
    other: "%{count} «files»"
""",
    "a.properties": r"""# for the title
! key = no message
plain = «open the door»
a\ key\:x:«caf\u00e9¦CAF\u00C9»
wrapped «two \
    lines¦TWO LINES»
quoted=«it''s» {0}
empty=
#NOI18N
fixed=as it is
""",
    "a.resx": """<?xml version="1.0" encoding="utf-8"?>
<root>
  <!-- <data name="example"><value>no message</value></data> -->
  <resheader name="resmimetype"><value>text/microsoft-resx</value></resheader>
  <data name="plain" xml:space="preserve">
    <value>«open the door»</value>
    <comment>as it is</comment>
  </data>
  <data name="key"><value>&amp;«save» {0} «in» Fox</value><comment>{Locked="Fox"}</comment></data>
  <data name="fixed"><value>as it is</value><comment>{Locked}</comment></data>
  <data name="colour" type="System.Drawing.Color, System.Drawing"><value>blue</value></data>
  <data name="&gt;&gt;button.Name"><value>button</value></data>
</root>
""",
    "a.ftl": """### about

-brand = «fox»
    .gender = neuter
# for the title
plain   =   «open the door»
save =
  .label = «save» { $name } «in» {-brand}
  .accesskey = s
wrapped =
  «two»
    «lines»

files = { $count ->
    [one] «one file»
   *[other] { $count } «files»
}
""",
    "a.ts": """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1"«¦ language="ru"»>
<context>
    <name>Window</name>
    <message>
        <location filename="a.cpp" line="1"/>
        <source>open the door</source>
        <translation type="unfinished">«¦OPEN THE DOOR»</translation>
    </message>
    <message><source>it&apos;s &amp;far</source>
        <translation type="unfinished"«/¦>IT'S &amp;FAR</translation»></message>
    <message><source>done</source><translation>готово</translation></message>
    <message><source>gone</source><translation type="vanished"/></message>
    <message numerus="yes">
        <source>%n files</source>
        <translation type="unfinished">
            <numerusform>«¦%n FILES»</numerusform>«¦
            <numerusform>%n FILES</numerusform>
            <numerusform>%n FILES</numerusform>»
        </translation>
    </message>
</context>
</TS>
""",
    "a.xlf": f"""<?xml version='1.0' encoding='utf-8' standalone="yes"?>
<xliff version='1.2' xmlns="urn:oasis:names:tc:xliff:document:1.2">
 <file original="a" datatype="plaintext" source-language="en"«¦ target-language="ru"» ><body>
  <trans-unit id="plain">
   <source>open the door</source>«¦
   <target {_REVIEW}>OPEN THE DOOR</target>»
   <note>it&apos;s &#8230;</note><note></note>
  </trans-unit>
 </body></file>
</xliff>
""",
    "a.po": r"""msgid ""
msgstr "Language: ru\nContent-Type: text/plain; charset=UTF-8\n"

#Notiz
#:a.c:1«¦
#, fuzzy»
msgid "open " "the door"
msgstr "«¦OPEN THE DOOR»"

#,«¦ fuzzy,»c-format
msgid "\033[1m%d \x1b[0m\a"
"!"
msgstr   "«¦»"
""".replace('msgstr   "«¦»"', r'msgstr«   ""¦ "\x1b[1m%d \x1b[0m\a!"»'),
    "a.html": "<!DOCTYPE html>\n<p class=x>«open the door»</p>\n<p>«a» <b>«bold»</b> <code>x</code></p>\n",
    "a.md": "# «title»\n\n«open the door»\n\n* «a» **«bold»** `as it is`\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:09,000\n«open the door»\n",
    "a.vtt": "WEBVTT\n\nNOTE as it is\n\n00:01.000 --> 00:09.000 align:start\n«open the door»\n",
}


def before(sample):
    return re.sub(r"«([^¦»]*)[^»]*»", r"\1", sample)


def after(sample):
    return re.sub(r"«([^¦»]*)(?:¦([^»]*))?»", lambda it: it[1].upper() if it[2] is None else it[2], sample)
