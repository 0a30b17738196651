"""Which texts are near-duplicates.

They may differ in case, spacing, punctuation, courtesies and typing slips, and a long text may
have a sentence more. They may not differ in a number or a name, or in any other word: most
traffic is templated, and a measure of overlap would chain it all into one group.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from keyvalidation.content.likeness import SENTENCE_END, tokens, words_in

# Their capital at the start of a sentence does not make a name.
_OPENERS = frozenset(
    "a an the it its is are was do does did can could would should this that there we you my our "
    "what why how when where any let so and but also sorry best kind sent".split()
)
_NUMBER_WORD = re.compile(
    r"(?:one|two|three|fou?r|five|fif|six|seven|eigh|nine?|ten|eleven|twel[vf]e?|twen|thir)"
    r"t?(?:y|h|een|eenth|ieth)?s?|(?:hundred|thousand|[bm]illion)(?:th)?s?|[零一二两三四五六七八九十百千万亿]"
)
_LONGEST_WORD = 30
_EXTRA_SHARE = 0.15
_MOST_SENTENCES = 200


class NearDuplicates:
    """A model of all the texts, which show what is a name and which spelling is the usual one."""

    def __init__(self, texts: Iterable[str]) -> None:
        seen = Counter(token for text in texts for token in set(tokens(text)))
        # A word that nobody writes in lower case is taken for a name.
        self._words = Counter({word: count for word, count in seen.items() if _is_word(word)})
        self._usual = _usual_spellings(self._words)

    def form(self, text: str) -> str:
        """A form of the text that its near-duplicates share."""
        return self._form_of(tokens(text))

    def _form_of(self, found: Iterable[str]) -> str:
        return " ".join(self._usual.get(token, token) for token in map(str.lower, found))

    def shorter_forms(self, text: str) -> Iterator[str]:
        """The text without one short sentence that holds no number or name."""
        sentences = SENTENCE_END.split(text)
        if not 1 < len(sentences) <= _MOST_SENTENCES:
            return
        forms = [self._form_of(words_in(each)) for each in sentences]
        for place, sentence in enumerate(sentences):
            if 0 < len(sentence) <= _EXTRA_SHARE * len(text) and self._is_plain(sentence):
                yield " ".join(filter(None, forms[:place] + forms[place + 1 :]))

    def _is_plain(self, sentence: str) -> bool:
        first, *rest = tokens(sentence)
        is_name = first.lower() not in self._words and first.lower() not in _OPENERS
        words = [first if is_name else first.lower(), *rest]
        return all(
            word == "I"
            or (word.isalpha() and word == word.lower() and not _NUMBER_WORD.fullmatch(word))
            for word in words
        )


def _is_word(token: str) -> bool:
    is_plain = token.isalpha() and token.islower() and not _NUMBER_WORD.fullmatch(token)
    return is_plain and len(token) <= _LONGEST_WORD


def _usual_spellings(words: Counter[str]) -> dict[str, str]:
    """The commoner word for each word that is one slip from it. Short words slip less."""
    usual: dict[str, str] = {}
    kept: set[str] = set()
    by_gap: dict[str, list[str]] = defaultdict(list)  # kept words, under themselves less one letter
    for word in sorted(words, key=lambda each: (-words[each], each)):
        places = range(len(word))
        swaps = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in places[:-1])
        shorter = [word[:at] + word[at + 1 :] for at in places[1:]] if len(word) >= 5 else []
        blanked = [f"{word[:at]}?{word[at + 1 :]}" for at in places[1:]] if len(word) >= 7 else []
        near = kept.intersection([*(swaps if len(word) >= 3 else ()), *shorter])
        near.update(other for gap in (word, *blanked) for other in by_gap.get(gap, ()))
        if near:
            usual[word] = min(near, key=lambda each: (-words[each], each))
            continue
        kept.add(word)
        for gap in (*shorter, *blanked):
            by_gap[gap].append(word)
    return usual
