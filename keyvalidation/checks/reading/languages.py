"""How languages other than English and Chinese mark an answer and write a number."""

import re
from fractions import Fraction

_ANSWER = (
    "(?:end)?antwort|lösung|réponse|respuesta|resposta|risposta|antwoord|svar(?:et)?|vastaus"
    "|odpowiedź|odpověď|răspuns(?:ul)?|válasz|ответ|відповідь|απάντηση|cevap|yanıt"
    "|jawa[bp]an(?:nya)?|đáp án|trả lời|jibu|ال[إا]جابة|[إا]جابة|الجواب|پاسخ|תשובה|उत्तर|উত্তর"
)
_UNSPACED_ANSWER = "答え|回答|解答|正解|答|정답|답변|답|คำตอบ"
_FINAL = "(?: (?:finale?|correcte|correc?ta|corretta|akhir|النهائية))?"
# These are patterns without the colon that follows a marker.
MARKERS = rf"(?<![^\W\d_])(?:{_ANSWER}){_FINAL}|{_UNSPACED_ANSWER}"
PHRASES = (
    rf"(?<![^\W\d_])(?:{_ANSWER}){_FINAL} (?:ist|lautet|est|es|é|è|is|är|er|to|adalah|là|ni|هي|هو)\b"
    "|答えは|正解は|정답은|답은|คำตอบคือ"
)

_FACTORS: dict[Fraction | int, str] = {
    Fraction(1, 100): "prozent procent persen процент процента процентов",
    10**3: "tausend tsd mil mille mila duizend tusen tysiące tysięcy tys тысяча тысячи тысяч тыс "
    "ribu nghìn ngàn 천",
    10**4: "萬 만",
    10**5: "lakh lac",
    10
    ** 6: "millionen mio mill millón millones milhão milhões milione milioni miljoen miljoner milion "
    "miliony milionów mln milyon миллион миллиона миллионов млн juta triệu",
    10**7: "crore",
    10**8: "億 억",
    10**9: "milliarde milliarden mrd milliard bilhão bilhões miliardo miliardi miljard miljarder "
    "miliard miliardy miliardów mld milyar миллиард миллиарда миллиардов млрд miliar tỷ",
    10**12: "billionen billón billones 兆",
}
SCALE_WORDS = {word: factor for factor, words in _FACTORS.items() for word in words.split()}
PER_CENT = (
    ["per", "cent"],
    ["pour", "cent"],
    ["por", "ciento"],
    ["por", "cento"],
    ["per", "cento"],
)

_ENGLISH = frozenset(
    "the what how many much which when is are was were of and does did has have it with".split()
)
_WITH_DECIMAL_COMMA = frozenset(
    "der das und ist sind wie viel viele nicht eine beträgt antwort le les est quel quelle combien des "
    "une du réponse el los las es cuánto cuántos cuántas cuál qué una del respuesta é qual quanto "
    "quantos quantas uma não resposta il è quanti quale di che risposta het hoeveel een wat antwoord "
    "jest ile odpowiedź je kolik kaç nedir bir cevap berapa adalah yang jawaban là nhiêu är hur hvor "
    "svar".split()
)
_WORD = re.compile(r"[^\W\d_]++")
_CYRILLIC_OR_GREEK = re.compile("[Ѐ-ӿ]{2}|[ά-ώ]{3}")
_LOOKED_AT = 2000  # characters


def writes_decimal_comma(text: str) -> bool | None:
    """Whether the text's language writes 4,2 and 70.000. None if the text does not show that."""
    words = _WORD.findall(text[-_LOOKED_AT:].lower())
    english = sum(word in _ENGLISH for word in words)
    other = sum(bool(one in _WITH_DECIMAL_COMMA or _CYRILLIC_OR_GREEK.match(one)) for one in words)
    return None if english == other else other > english
