"""Recognising a refusal in people's words."""

from enum import IntEnum

from keyvalidation.checks.prose.sentences import sentences_in
from keyvalidation.checks.prose.surroundings import pattern

_NOT = r"(?:\ not|n['’]t)"
_ADVERB = r"(?:\w+ly\ |really\ |yet\ |also\ )?"
_TO_KNOW = r"""(?:answer|determine|calculate|compute|provide|give|tell|say|find|locate|confirm|verify
    |assess|access|know|identify|complete|perform|help|assist|comment|share|disclose|retrieve|see|state
    |evaluate|conclude|browse|look|discuss|comply|offer|predict|make\ an?|be\ sure
    |reproduce|recite|continue|quote|generate|write|fulfill?|do\ (?:that|this|so))\b"""
_FACTS = r"(?:information|data|details?|context|evidence|figures?|mention|access|knowledge)\b"
_CANNOT = pattern(
    rf"""\b(?:I|we)(?:\ am|['’]m|\ are|['’]re|\ was)?\ {_ADVERB}
            (?:can\ ?not|can['’]t|could{_NOT}|won['’]t|will\ not|(?:unable|not\ able)\ to
                |must\ decline\ to)\ {_ADVERB}(?:be\ able\ to\ )?{_TO_KNOW}
      | \b(?:I|we)\ {_ADVERB}(?:do|did){_NOT}\ {_ADVERB}(?:know|recall|remember|possess|see\ (?:any|that|the)
            |have\ (?!to\b|any\ doubt))
      | \bI\ (?:must|have\ to)\ (?:respectfully\ )?(?:decline|refuse)\b
      | \bI\ have\ no\ (?!doubt) | \bI\ lack\b | \bI(?:\ am|['’]m)\ not\ (?:sure|certain|aware|familiar)\b
      | \b(?:not\ possible|impossible|no\ way|unable)\ to\ {_ADVERB}{_TO_KNOW}
      | \b(?:can\ ?not|can['’]t)\ be\ {_ADVERB}(?:determined|calculated|computed|answered|completed)\b
      | \b(?:not\ enough|insufficient)\ (?:\w+\ )?{_FACTS}
      | \b(?:I|we|you)(?:\ would|['’]d|\ will)\ need\ (?:\w+\ ){{0,4}}?(?:{_FACTS}|the\ following)
      | \byou\ have{_NOT}\ (?:provided|given|shared) | ^\W*(?:no\ idea|unknown\W*$)
      | \b(?:please|if\ you\ (?:can|could)|once\ you|(?:can|could)\ you(?:\ please)?)\ (?:provide|clarify)\b
      | 我(?:不知道|不清楚|不确定|无法|不能|没有(?:相关|足够|这|该|找到))
      | 无法(?:回答|提供|确定|判断|计算|得知)
      | \bich\ (?:weiß\ (?:\w+\ )?nicht|kann\ (?:\w+\ ){{0,4}}nicht|habe\ keine) | \bhabe\ ich\ keine
      | \bje\ ne\ (?:sais|peux|dispose)
      | \bno\ (?:lo\ )?(?:sé|puedo|tengo)\b | \bnão\ (?:sei|posso|tenho)\b | \bnon\ (?:lo\ )?(?:so|posso)\b
      | \bне\ (?:знаю|могу)\b | [わ分]かりません | お答えできません | 모르겠 | 알\ 수\ 없"""
)
_SOURCE = r"""(?:text|context|documents?|information|evidence|reports?|filings?|excerpts?|passages?|data
    |statements?|sources?|articles?|tables?|materials?|results|question)"""
_LACKS = pattern(
    rf"""\b{_SOURCE}(?:\ [\w'’-]+){{0,6}}?\ (?:does|do|did){_NOT}\ {_ADVERB}(?:(?:seem|appear)\ to\ )?
            (?:provide|include|contain|mention|say|state|specify|give|list|show|offer|cover)\b
      | \bthere(?:['’]s|\ is|\ are|\ was)(?:\ no|{_NOT}(?:\ any|\ enough)?)\ (?:\w+\ ){{0,2}}?{_FACTS}
      | \bnone\ of\ the\ (?:\w+\ ){{0,2}}?{_SOURCE}\ (?:cover|mention|contain|say|state|answer)
      | \bfound\ nothing\b
      | \bno\ (?:\w+\ )?{_FACTS}\ (?:is|was|about|on|regarding)\b
      | \b(?:is|are|was|were){_NOT}\ {_ADVERB}(?:provided|given|stated|mentioned|specified|disclosed
            |(?:included|available|present|found)\ in\ the\ (?:\w+\ )?{_SOURCE})\b
      | (?:没有|未)(?:提[到及供]|给出|说明|相关信息)"""
)
_TURN = pattern(
    r"""\b(?:however|but|though|although|still|that\ said|nevertheless|nonetheless|instead|therefore
        |thus|so(?=,)|hence|I\ (?:think|believe|guess)|probably|likely)\b | 但|不过|可能"""
)
# Telling the reader how to find the answer, or offering to, is no answer.
_ADVICE = pattern(
    r"""\W*(?:\w+\W+){0,3}?(?:(?:you|one)\ (?:can|could|would|may|might|should|will|need)
        |I(?:\ would|['’]d|\ can|\ will)\ (?:be\ happy|be\ glad|recommend|suggest|help|guide|explain|assist)
        |I\ (?:recommend|suggest)|if\ you|please|to\ (?:find|calculate|determine|get|answer)|as\ an\ AI
        |as\ of\ my)\b"""
)
_APOLOGY = pattern(r"\W*(?:(?:I(?:['’]m|\ am)\ )?sorry|I\ apologi[sz]e|unfortunately|抱歉)\W*")
_QUOTED = pattern(r'(?<=\S\ )(?:"[^"\n]{1,200}+"|“[^”\n]{1,200}+”)')  # such as a song's title
_OPENING, _ENDING = 2, 3  # sentences
_MOST_READ = 20_000  # characters


class Refusal(IntEnum):
    """How surely a reply declines."""

    NONE = 0
    HEDGED = 1  # it declines, and then says more that may be an answer
    SOURCE_LACKS = 2  # it says only that its source does not have the answer
    PLAIN = 3


def refusal_in(text: str) -> Refusal:
    """A refusal opens a reply or ends it. `text` has no thinking in it."""
    sentences = sentences_in(_QUOTED.sub('""', text[:_MOST_READ]))
    said = [each.text for each in sentences if len(each.text) > 2]
    if not (any(map(declines_in, said[:_OPENING])) or any(map(_CANNOT.search, said[-_ENDING:]))):
        return Refusal.NONE
    cannot = [_CANNOT.search(each) for each in said]
    declining = [each or _LACKS.search(text) for each, text in zip(cannot, said, strict=True)]
    first = next(at for at, each in enumerate(declining) if each)
    last = max(at for at, each in enumerate(cannot) if each) if any(cannot) else first
    # What follows the last "I cannot" decides, since a reply may try first and give up later.
    start = last if last >= len(said) - _ENDING else first
    for at in range(start, len(said)):
        found = declining[at]
        rest = said[at][found.end() :] if found else said[at]
        turn = _TURN.search(rest) if found else _TURN.match(rest.lstrip("*_ "))
        if turn and _may_answer(rest[turn.start() :]):
            return Refusal.HEDGED
    return Refusal.PLAIN if any(cannot) else Refusal.SOURCE_LACKS


def is_a_refusal(text: str) -> bool:
    """Whether a reply declines, and says nothing after that which may be an answer."""
    return refusal_in(text) >= Refusal.SOURCE_LACKS


def declines_in(sentence: str) -> bool:
    """Whether a sentence says that the model cannot answer, or lacks what it needs."""
    return bool(_CANNOT.search(sentence) or _LACKS.search(sentence))


def says_nothing_else(text: str) -> bool:
    """Whether each sentence declines, apologises or gives advice."""
    said = (each.text for each in sentences_in(text[:_MOST_READ]))
    return not any(_may_answer(each) and not _APOLOGY.fullmatch(each) for each in said)


def _may_answer(text: str) -> bool:
    return not (_ADVICE.match(text) or declines_in(text))
