"""What mail, trackers, terminals and editors do to pasted text.

Each function takes text, and gives text or bytes.
"""
import base64
import html
import json
import quopri
import re
import textwrap
from email.message import EmailMessage


def each_line(change):
    return lambda text: "".join(change(x) + "\n" for x in text.splitlines())


def quote(mark):
    return each_line(lambda line: mark + line)


def wrap_words(width):
    return each_line(lambda line: textwrap.fill(
        line, width, break_long_words=False, break_on_hyphens=False))


def wrap_hard(width, mark=""):
    def cut(line):
        line = line.expandtabs()
        return (mark + "\n").join(
            line[i:i + width] for i in range(0, len(line), width))
    return each_line(cut)


def chain(*changes):
    def run(text):
        for change in changes:
            text = change(text)
        return text
    return run


def typeset(text):
    text = re.sub(r'"([^"\n]*)"', "\u201c\\1\u201d", text)
    return text.replace(" - ", " \u2013 ").replace("  ", "\u00a0 ")


def colour(text):
    return re.sub(r"0x[0-9a-f]+|\bFile\b", "\x1b[1;34m\\g<0>\x1b[m", text)


def as_html(text):
    lines = (html.escape(x).replace("  ", "&nbsp; ") for x in text.split("\n"))
    return ('<html><head><style>p {margin: 0}</style></head><body>'
            '<div dir="ltr"><span\nstyle="font-family:monospace">'
            + "<br>".join(lines) + "</span></div></body></html>\n")


def saved_mail(encoding, twin=False):
    def save(text):
        mail = EmailMessage()
        mail["From"] = "user@site.example"
        mail["Subject"] = "our job"
        mail.set_content(text, cte=encoding)
        if twin:
            mail.add_alternative(as_html(text), subtype="html")
        return mail.as_bytes()
    return save


def attached(text):
    mail = EmailMessage()
    mail["From"] = "user@site.example"
    mail.set_content("")
    mail.add_attachment(base64.b16decode("89504E470D0A1A0A") + bytes(range(99)),
                        "image", "png", filename="screen.png")
    mail.add_attachment(text.encode("utf-16"), "application", "octet-stream",
                        filename="job.log")
    return mail.as_bytes()


def run_together(text):
    """Only text without quoting, whose marks would land in mid-line."""
    return " ".join(text.split()) + "\n"


def table_cell(text):
    return "| output |\n| --- |\n| " + "<br>".join(
        html.escape(x) for x in text.splitlines()) + " |\n"


DAMAGE = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "utf-16-be-bom": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "windows-1252": lambda text: typeset(text).encode("cp1252"),
    "invalid-bytes": lambda text: b"gr\xfc\xdfe \xc3\n" + text.encode(),
    "hole": lambda text: bytes(5000) + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no-last-newline": str.rstrip,
    "tabs": lambda text: re.sub("  +", "\t", text),
    "trailing-spaces": each_line(lambda line: line + "  \t"),
    "no-indentation": each_line(lambda line: " ".join(line.split())),
    "indented": quote("    "),
    "double-spaced": each_line(lambda line: line + "\n"),
    "typeset": typeset,
    "colour": colour,
    "quoted": quote("> "),
    "quoted-deeply": quote(">>> > >> "),
    "quoted-printable": lambda text: quopri.encodestring(
        typeset("\u00a0\n" + text).encode()),
    "mail-quoted-printable": saved_mail("quoted-printable"),
    "mail-base64": saved_mail("base64"),
    "mail-with-html-twin": saved_mail("quoted-printable", twin=True),
    "mail-attachment": attached,
    "html": as_html,
    "entities": html.escape,
    "entities-twice": chain(html.escape, html.escape),
    "json": lambda text: json.dumps({"stream": "stderr", "log": text}),
    "json-lines": each_line(lambda line: json.dumps({"log": line + "\n"})),
    "escaped-newlines": lambda text: text.replace("\n", "\\n"),
    "syslog": lambda text: text.replace("\n", "#012").replace("\t", "#011"),
    "fence": lambda text: "```text\n" + text + "```\n",
    "fence-attached": lambda text: "```" + text.strip() + "```\n",
    "table-cell": table_cell,
    "timestamps": quote("2026-03-02T10:15:42.1234567Z "),
    "wrapped-60": wrap_words(60),
    "wrapped-72": wrap_words(72),
    "wrapped-then-quoted": chain(wrap_words(76), quote("> ")),
    "quoted-then-wrapped": chain(quote("> "), wrap_words(72)),
    "cut-at-64": wrap_hard(64),
    "cut-at-80": wrap_hard(80),
    "cut-then-quoted": chain(wrap_hard(80), quote(">> ")),
    "cut-with-backslash": wrap_hard(79, "\\"),
    "one-line": run_together,
    "reflowed": chain(run_together, wrap_words(72)),
}
