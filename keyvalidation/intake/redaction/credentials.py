"""API keys, tokens, private keys and passwords.

detect-secrets gives the shapes of vendors' tokens, and the names that secrets go by. Only its
patterns are read. Its scanner, which can send a secret to its vendor to verify it, is never run.
"""

import base64
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from keyvalidation.intake.redaction.rule import Rule, Setting

KEY = "key"
# The library's other detectors take ordinary words or whole lines, or only a private key's first line.
_DETECTORS = (
    *("AWSKeyDetector", "AzureStorageKeyDetector", "DiscordBotTokenDetector"),
    *("GitHubTokenDetector", "GitLabTokenDetector", "MailchimpDetector", "PypiTokenDetector"),
    *("SendGridDetector", "SlackDetector", "SquareOAuthDetector", "StripeDetector"),
    *("TelegramBotTokenDetector", "TwilioKeyDetector"),
)
_MORE_NAMES = ("token", "(?:secret|access|subscription)_?key", "passphrase", "密码", "密钥")
_PASSWORD = re.compile(r"pass|pwd|contrase|密码", re.IGNORECASE)
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_BREAK = r"(?:\s|\\+[nr])"
_STANDS_FOR_ONE = re.compile(
    r"""[<{\[(%*•…].* | \$[{(A-Z_].* | \.+
    | (?i:x+|your[_ -].*|.*[_ -]here|redacted|required|optional)
    | (?i:null|none|nil|true|false|undefined|str|string|text)""",
    re.VERBOSE | re.DOTALL,
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[].*|[A-Za-z_]+(?:\.[A-Za-z_]+)+|[=~/\\].*")
PREFIXED = r"""[sprw]k[-_][\w-]{20,} | (?:gh[pousr]|hf|gsk|github_pat)_\w{20,}
    | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{35} | xox[abprs]-[\w-]{10,}
    | eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]{8,}"""


def _value(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def _is_not_words(match: re.Match[str], _: Setting) -> bool:
    """A name in a program, such as pk_orders_customer_id, has a key's prefix too."""
    pieces = re.split(r"[-_./]", _value(match))
    return not all(re.fullmatch(r"[A-Z]?[a-z]{0,19}|\d{1,4}", each) for each in pieces)


def _is_basic(match: re.Match[str], _: Setting) -> bool:
    """HTTP's Basic scheme is "name:password" in Base64 (RFC 7617)."""
    try:
        plain = base64.b64decode(match[1] + "==").decode()
    except ValueError:
        return False
    return ":" in plain and plain.isprintable()


def _is_real(match: re.Match[str], _: Setting) -> bool:
    return not _STANDS_FOR_ONE.fullmatch(_value(match))


def _is_authorization(match: re.Match[str], around: Setting) -> bool:
    is_header = around.field.lower().endswith("authorization")
    return is_header and is_distinctive(match[1]) and _is_real(match, around)


def _is_cookie(match: re.Match[str], around: Setting) -> bool:
    line = match.string[max(match.start() - 4000, 0) : match.start()].rpartition("\n")[2]
    is_header = re.search(r"(?i)cookies?$", around.field) or re.search(r"(?i)cookie\W{0,2}:", line)
    return bool(is_header) and _is_not_words(match, around) and _is_real(match, around)


def is_distinctive(value: str) -> bool:
    """Whether the value could not also be an ordinary word or number of its text."""
    return len(value) >= (12 if value.isdigit() else 20 if value.isalpha() else 6)


def _is_secret(name: str, value: str, may_be_a_word: bool) -> bool:
    if _STANDS_FOR_ONE.fullmatch(value):
        return False
    if _PASSWORD.search(name):
        return may_be_a_word or (len(value) >= 4 and bool(re.search(r"[\d!@#$%^&*]", value)))
    is_random = len(value) >= 8 and re.search(r"\d|[a-z][A-Z].*[a-z][A-Z]|[a-z]{20}", value)
    return bool(is_random) and is_distinctive(value) and " " not in value


def _is_assigned(match: re.Match[str], _: Setting) -> bool:
    name, sign, value = match["name"], match["sign"], _value(match)
    if match.lastgroup != "bare":
        return _is_secret(name, value, may_be_a_word=True)
    if _CODE.fullmatch(value) or value.lower() == name.lower():
        return False
    after = match.string[match.end() : match.end() + 1]
    is_a_setting = sign in ("=", " ") and after not in (",", ")")  # and not a call's argument
    return _is_secret(name, value, is_a_setting or (sign.strip() == ":" and after in "\r\n"))


def _named_rules() -> Iterator[Rule]:
    """Find values by what they are called: in a text, or as the name of their field."""
    from detect_secrets.plugins.keyword import DENYLIST

    names = "|".join(each.replace("_?", "[_ -]?") for each in (*DENYLIST, *_MORE_NAMES))
    hint = rf"(?i)({names})([\\\"'\]* ]*[:=：是为,>]| (is|was) )|--password "
    assigned = re.compile(
        rf"""(?P<name>{names})(?:\\?["'])?\]?\**(?P<sign>\ {{0,8}}(?::=|=>|[:=：])(?:\*\*(?=\ ))?\ {{0,8}}
          | (?<=--password)\ (?!-))
        (?: \\?"(?P<double>[^"\n]{{1,500}}?)\\?" | '(?P<single>[^'\n]{{1,500}})' | `(?P<code>[^`\n]{{1,500}})`
          | (?P<bare>(?:(?!&\w+=|[;,]\w+[=:])[!#-&(-\[\]-_a-~]){{1,500}}(?<![.,;:)\]}}])) )""",
        re.IGNORECASE | re.VERBOSE,
    )
    yield Rule(KEY, assigned, hint, _is_assigned, spreads=True)
    told = re.compile(
        rf"""({names})(?:\ (?:is|was):?\ |[是为]\ ?)["'`]?([!#-&(-_a-~]{{4,500}}(?<![.,;:?)]))""",
        re.IGNORECASE | re.VERBOSE,
    )

    def is_told(match: re.Match[str], _: Setting) -> bool:
        is_word = re.fullmatch(r"[A-Za-z-]+\W*|\d+-[a-z]+", match[2])
        return not is_word and _is_secret(match[1], match[2], may_be_a_word=False)

    yield Rule(KEY, told, hint, is_told, spreads=True)
    tagged = re.compile(rf"({names})>([^<>\n]{{1,500}})(?=</)", re.IGNORECASE)
    yield Rule(
        KEY, tagged, hint, lambda match, _: _is_secret(match[1], match[2], True), spreads=True
    )
    field = re.compile(rf"(?:{names})$", re.IGNORECASE)

    def is_in_field(match: re.Match[str], around: Setting) -> bool:
        # An expected call may pass a word as a password, which its question must go on showing.
        found = field.search(around.field)
        is_known = not around.has_answer or is_distinctive(match[0])
        return found is not None and is_known and _is_secret(found[0], match[0], True)

    yield Rule(KEY, re.compile(r"\A\S{1,4000}\Z"), hint, is_in_field, spreads=True)


def _as_hint(shape: str) -> str:
    """RE2 cannot look ahead, and long counted runs multiply its states. A quote may be escaped."""
    loose = re.sub(r"\{(\d+)(,\d*)?\}", lambda count: f"{{{min(int(count[1]), 6)},}}", shape)
    return loose.replace(r"(?!\w)", "").replace(r"[\'\"]", r"\\*['\x22]")


def _vendors_rules() -> Iterator[Rule]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    by_type: dict[str, Any] = get_mapping_from_secret_type_to_class()
    detectors = {each.__name__: each for each in by_type.values()}
    for name in _DETECTORS:
        for found in detectors[name]().denylist:
            shape = re.sub(r"(?<!\\)\((?!\?)", "(?:", found.pattern.strip())
            shape = f"(?i:{shape})" if found.flags & re.IGNORECASE else shape
            whole = re.compile(rf"{_START}(?:{shape})[\w-]*", re.ASCII)
            yield Rule(KEY, whole, _as_hint(shape), spreads=True)


@cache
def credential_rules() -> tuple[Rule, ...]:
    """Return the rules in the order in which they are applied."""
    private_key = re.compile(
        rf"""(?:-{{0,5}}\ ?BEGIN\ [A-Z0-9 ]{{0,30}}PRIVATE\ KEY(?:\ BLOCK)?\ ?-{{0,5}})
        (?: (?:(?!BEGIN\ ).){{0,20000}}?END\ [A-Z0-9 ]{{0,30}}PRIVATE\ KEY(?:\ BLOCK)?(?:\ ?-{{1,5}})?
          | (?:{_BREAK}++[A-Z][\w-]+:\ [^\n\\]*+)*+ (?:{_BREAK}*+[A-Za-z0-9+/=]{{16,}}+)++ )  # it was cut
        | Private-Lines:\ \d+(?:{_BREAK}++[A-Za-z0-9+/=]++(?![\w-]))++                       # PuTTY""",
        re.DOTALL | re.VERBOSE,
    )

    def has_a_body(match: re.Match[str], _: Setting) -> bool:
        return bool(re.search(r"[A-Za-z0-9+/]{16}", match[0]))

    def rule(pattern: str) -> re.Pattern[str]:
        return re.compile(pattern, re.ASCII | re.VERBOSE)

    return (
        Rule(KEY, private_key, "PRIVATE KEY|Private-Lines", has_a_body),
        Rule(
            KEY,
            rule(
                rf"{_START}(?:{PREFIXED} | (?:xai|pplx|nvapi|r8|npm|whsec|ya29)[-_.][\w-]{{30,}})"
            ),
            r"([sprw]k|gh[pousr]|hf|pat|xai|pplx|nvapi|r8|npm|whsec|ya29)[-_.][\w-]{6}"
            r"|AKIA|ASIA|AIza|xox[abprs]-|eyJ[\w-]{8}",
            _is_not_words,
            spreads=True,
        ),
        *_vendors_rules(),
        Rule(
            KEY,
            rule(r"://[^\s:/@\"'<>]{0,200}:(?!\d+[/?\#])([^\s\"'<>/]{1,500})@(?=[\w\[])"),
            r"//[^\s/]*:[^\s/]+@",
            _is_real,
            spreads=True,
        ),
        Rule(
            KEY,
            rule(r"(?i)\bcurl\ [^\n]{0,500}?(?<=\ )(?:-u|--user)\ [\"']?[^\s:]{1,200}:([^\s\"']+)"),
            r" (-u|--user) \S+:",
            _is_real,
            spreads=True,
        ),
        Rule(
            KEY,
            rule(
                r"(?i)authorization\W{0,2}[:=,]\W{0,4}(?:bearer|basic|token|api-?key)\ +([\w.~+/=-]{8,})"
            ),
            "(?i)authorization",
            _is_real,
            spreads=True,
        ),
        Rule(
            KEY,
            rule(rf"{_START}(?i:bearer)\ +([\w.~+/=-]{{15,}}[\w~+/=-])"),
            "(?i)bearer ",
            lambda match, around: _is_not_words(match, around) and _is_real(match, around),
            spreads=True,
        ),
        Rule(
            KEY,
            rule(rf"{_START}(?i:basic)\ +([A-Za-z0-9+/]{{6,}}=*)"),
            "(?i)basic ",
            _is_basic,
            spreads=True,
        ),
        Rule(
            KEY,
            rule(r"\A(?:[A-Za-z][\w-]*\ +)?([\w.~+/=-]{8,4000})\Z"),
            "(?i)authorization",
            _is_authorization,
            spreads=True,
        ),
        Rule(
            KEY,
            rule(r"(?<![^\s;:\"'])[\w.-]{1,80}=([\w.~+/=%:-]{12,4000})"),
            "(?i)cookie",
            _is_cookie,
        ),
        *_named_rules(),
    )
