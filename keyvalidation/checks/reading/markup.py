"""Taking Markdown, LaTeX and HTML off a piece of text.

Every pattern here is bounded or possessive, so time stays linear in the text.
"""

import html
import re
import unicodedata

TAG = r"</?(?:b|strong|i|em|u|p|br|span|code|pre|div|mark|li|ul|ol|td|h[1-6])(?: [^<>]{0,80})?/?>"
_SPACES = r" \t\xa0\u2000-\u200b\u202f\u3000"
# What may stand between the words of a marker, or between a marker and a neighbouring word.
FILLER = rf"(?:[{_SPACES}*_`$~{{}}]|\\[ ,;!()\[\]]|\\(?:text|math)[a-z]{{0,4}}|{TAG}|&nbsp;)"

_COMMANDS = {
    "times": "×", "cdot": "×", "div": "÷", "pm": "±", "approx": "≈", "sim": "~",
    "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "lt": "<", "gt": ">", "ne": "≠", "neq": "≠",
    "sqrt": "√", "pi": "π", "infty": "∞", "circ": "°", "degree": "°", "euro": "€", "pounds": "£",
    "quad": " ", "qquad": " ", "dots": "…", "ldots": "…", "cdots": "…",
}  # fmt: skip
_STYLES = re.compile(
    r"(?:text|math)[a-z]{0,6}|boxed|fbox|mbox|left|right|displaystyle|bf|rm|bm|boldsymbol"
    r"|underline|emph|operatorname|[bB]igg?|[lL]arge"
)
_VULGAR = re.compile("[¼-¾⅐-⅞]")
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴-⁹]++")
_LOOKALIKES = str.maketrans(
    dict.fromkeys("−–‐‑‒", "-")
    | dict.fromkeys("“”„«»「」『』", '"')
    | dict.fromkeys("‘’", "'")
    | {"٫": ".", "٬": ",", "٪": "%"}
    | {"⁄": "/", "。": ".", "、": ",", "【": "[", "】": "]"}
    | dict.fromkeys("\u200b\u200e\u200f\ufeff", None)
)
_STEPS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"<sup>([^<]{1,8})</sup>", r"^\1"),
        (TAG, " "),
        (r"<\|\w{1,30}\|>|</s>", " "),  # a stop token that the server left in
        (
            r"^\s?<(-?\$?\d[^<>]{0,30}|[a-z])>(?=[\s.]*+$)",
            r"\1",
        ),  # as in the prompt's "ANSWER: <answer>"
        (r"~~[^~]{1,200}~~", " "),  # struck out, so withdrawn
        (r"\\(?:begin|end)\{[a-z*]{1,12}\}", " "),
        (r"\\[dt]?frac ?(\d) ?(\d)", r" \1/\2"),
        (r"\\[dt]?frac ?\{ ?(-?[\w.,]{1,40}) ?\} ?\{ ?([\w.,]{1,40}) ?\}", r" \1/\2"),
        (r"(?<=\d)\\[,!](?=\d)|(?<=,)\\!", ""),
        (r"\\[ ,;:!()\[\]\\]", " "),
        (r"\\([%$&#_])", r"\1"),
        (r"(?<=\d)\*\*(?=\d)", "^"),
        (r"(?<=[\d)])(?:\*| \* )(?=[\d($.])", " × "),
        (r"\*{2,}+|`++|(?<![^\W_])_++|(?<!_)_++(?![^\W_])", ""),
        (r"(?<![\w*])\*([^*\s][^*]{0,199})\*|^\s?\*(?=\s|[^*]*+$)", r"\1"),
    ]
]
_COMMAND = re.compile(r"\\([a-zA-Z]++)")
_GROUPED = re.compile(r"[\w\\]")
_DRESSED = re.compile(r"[\\<*_`~&{}]")
_QUOTES = str.maketrans("", "", "\"'$")


def undress(text: str) -> str:
    """Take the markup off an answer, and make lookalike characters plain."""
    if not text.isascii():
        # NFKC alone would turn 1½ into 11/2 and 10³ into 103.
        text = _VULGAR.sub(r" \g<0>", text)
        text = _SUPERSCRIPT.sub(r"^\g<0>", text)
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    if _DRESSED.search(text):
        text = text.replace("{,}", ",")
        for pattern, replacement in _STEPS:
            text = pattern.sub(replacement, text)
        is_latex = _GROUPED.search(text)  # otherwise its braces are the answer, as in "] }"
        text = _COMMAND.sub(_command, text)
        text = text.replace("{", "").replace("}", "") if is_latex else text
        text = re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text)
    return " ".join(text.split())


def fold(text: str) -> str:
    """The form in which two texts are compared: no dress, case, spacing, quotes or full stop."""
    plain = undress(text).casefold().translate(_QUOTES).strip(" ").rstrip(" .!")
    # A space between digits carries meaning: 1 1/2 is not 11/2.
    folded = re.sub(r"(?<!\d) | (?!\d)", "", plain)
    return folded or text.strip().casefold()


def _command(match: re.Match[str]) -> str:
    name = match[1]
    return "" if _STYLES.fullmatch(name) else _COMMANDS.get(name, match[0])
