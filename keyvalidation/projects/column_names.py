"""Which field the words in a column's name suggest, as in `user_question` or `Expected result`.

The last noun decides, so `question_id` and `response_time` suggest nothing.
"""

import re

ANSWER = "answer"  # not a field: the column may hold keys or replies

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_FILLERS = {
    "text",
    "texts",
    "content",
    "body",
    "statement",
    "str",
    "string",
    "raw",
    "full",
    "final",
}
_ASKERS = {"user", "customer", "human", "client"}
_BOTS = {"bot", "chatbot", "assistant", "agent", "model", "llm", "ai", "gpt"}
_OF_A_REPLY = _BOTS | {"generated", "predicted", "actual", "system"}
_OF_A_KEY = {
    *("expected", "correct", "right", "true", "gold", "golden", "ground", "truth", "reference"),
    *("target", "ideal"),
}
_RETRIEVED = {"retrieved", "retrieval", "rag", "search"}
_QUALIFIERS = _FILLERS | _ASKERS | _OF_A_REPLY | _OF_A_KEY | _RETRIEVED
# A name with one of these is about a question or an answer, and does not hold it.
_BESIDE = {
    *("is", "has", "n", "num", "number", "count", "total", "max", "min", "error", "status"),
    *("http", "wrong", "incorrect", "previous", "tool"),
}
_QUESTIONS = {
    "question",
    "prompt",
    "query",
    "instruction",
    "problem",
    "input",
    "request",
    "inquiry",
}
_MESSAGES = {"message", "msg", "utterance"}
_REPLIES = {"response", "reply", "output", "completion", "generation", "prediction"}
_OUTCOMES = {"answer", "answers", "result", "solution", "summary", "value"}
_PASSAGES = {
    "context",
    "contexts",
    "passage",
    "passages",
    "chunks",
    "docs",
    "documents",
    "snippets",
}
_HITS = {"", "results", "sources", "doc", "document", "chunk"}


def words_in(column: str) -> list[str]:
    return [each.casefold() for each in _WORD.findall(column)]


def field_suggested_by(column: str) -> str | None:
    """Return input, context, response, key, `ANSWER` or nothing."""
    in_order = words_in(column)
    words = set(in_order)
    noun = next((each for each in reversed(in_order) if each not in _QUALIFIERS), "")
    if words & _BESIDE:
        return None
    if words & _OF_A_KEY:  # gold passages are evidence, which stays hidden
        is_key = noun in _REPLIES | _OUTCOMES or (not noun and {"ground", "truth"} <= words)
        return "key" if is_key else None
    if noun in _PASSAGES or (words & _RETRIEVED and noun in _HITS):
        return "context"
    if noun in _QUESTIONS:
        return None if "system" in words else "input"
    if noun in _MESSAGES or (not noun and words & _FILLERS):
        if words & (_OF_A_REPLY - {"system"}):
            return "response"
        return "input" if words & _ASKERS or (noun and "system" not in words) else None
    if words & _ASKERS:
        return None
    if noun in _REPLIES or (noun in _OUTCOMES and words & _OF_A_REPLY):
        return "response"
    return ANSWER if noun == "answer" else None
