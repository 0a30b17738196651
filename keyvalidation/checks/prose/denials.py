"""Whether a reply denies, doubts or takes back an answer that it mentions."""

from keyvalidation.checks.prose.surroundings import DRESS, Surroundings, pattern

_NOT = r"""(?:\b(?:not(?!\ (?:only|just|until|long|far))|never|neither|nor|cannot|no\ longer|unlikely
    |doubtful|unsure|unclear|uncertain|no\ (?:idea|evidence|way)|rather\ than|instead\ of|anything\ but
    |(?<!none\ )other\ than|unlike|except|mistaken\ for|confused\ with)|n['’]t(?!\ until))"""
_DENIED_BEFORE = pattern(
    rf"""{_NOT}(?:\ (?:be|been|actually|really|called|named|located|in|on|at|by|from|to|a|an|the|think
            |believe|say|tell|confirm|verify|it['’]s|it|is|was|that['’]s|that|true|sure|certain|know
            |whether|if|answer|would|use|using|need|have|has|as|during|between
            |about|around|approximately|roughly|sir|dame|king|queen|president|professor)\b)*+{DRESS}$
      | \b(?:(?:wrongly|mistakenly|incorrectly|falsely)\ \w+|misconception|myth|(?<!no\ )(?<!a\ )doubt
            |(?:many|some|most)\ (?:people\ )?(?:think|believe|assume|say|guess)
            |(?:often|commonly)\ (?:thought|assumed)|might\ (?:think|expect|guess)
            |whether|if\ it)\b[^,;:—]{{0,50}}$
      | \b(?:used\ to\ be|was\ once|formerly)(?:\ (?:the|an?|in))?{DRESS}$ | ~~$
      | (?:不是|并非|不在|不叫|不会是|不可能是|而非|不对|没有
            |以为是?|是否[是为在]?|以前[是在]|曾经?[是在]){DRESS}$"""
)
_DENIED_AFTER = pattern(
    rf"""{DRESS}\)?(?:(?:is|was|are|would\ be)\ (?:wrong|incorrect|false|a\ common\ mis)
        | (?:is|was|are|were)(?:\ \w+ly)?(?:\ not|n['’]t|\ never|\ no\ longer)(?:\ \w+ly)?
            (?:\ (?:it|right|correct|the\ (?!only|first))|\W*$)
        | 不是|并非|并不是|不对|是错|不再)"""
)
_WITHDRAWN = pattern(
    r"""[.,;!?…—]\W{0,4}(?:(?:no|wait|sorry|oops|correction)\b\W{1,3}(?:wait|no|actually|it|that|i\ mean)
        |actually\W{1,3}(?:no|wait|it(?:['’]s|\ is|\ was))|(?:but\ )?(?:that|this|which)(?:['’]s|\ is|\ was)
        \ (?:wrong|incorrect|false|a\ myth|not\ (?:true|right|correct))
        |but\ (?:it(?:['’]s|\ is|\ was)\ (?:actually|really|in\ fact)|the\ (?:correct\ |right\ )?answer))\b
        |不对[，,]|其实是"""
)
_NEGATED_AFTER = pattern(
    rf"""{DRESS}\)?(?:(?:is|was|are|were|do|does|did|has|have|had|will|wo|would|could|ca|can)
        (?:\ \w+ly)?(?:\ ?not(?!\ only|\ just)|n['’]t|\ never|\ no\ longer)|never|no\ longer)\b | 并?[不没]"""
)
_ASKED = pattern(r"[^.!?。！？\n,，]{0,20}[?？]")
_OPENS_A_QUESTION = pattern(
    r"\W*(?:$|(?:is|was|are|could|would|do|did|maybe|perhaps)\b|[^\x00-\x7f])"
)


def is_denied(around: Surroundings) -> bool:
    """Whether the reply says that this is not the answer, so that no other mention can earn credit."""
    if any(word.form == "not" for word in around.answer):
        return False
    if _DENIED_BEFORE.search(around.before):
        return True
    is_taken_back = _DENIED_AFTER.match(around.after) or _WITHDRAWN.search(around.after)
    return bool(is_taken_back) and not _asks_what_is_not(around)


def is_unasserted(around: Surroundings) -> bool:
    """Whether this mention is in a question, or says only what the answer is not."""
    if _ASKED.match(around.after) and _OPENS_A_QUESTION.match(around.before):
        return True
    return bool(_NEGATED_AFTER.match(around.after)) and not _asks_what_is_not(around)


def _asks_what_is_not(around: Surroundings) -> bool:
    return any(word in around.question for word in ("not", "never", "不", "没"))
