"""Replies as models really write them. The cases are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

from keyvalidation.checks import check_reply, parse_check
from keyvalidation.checks.questions import JudgeQuestion
from keyvalidation.content.types import Content, Scheme
from keyvalidation.questions import KINDS
from support.shell import read_lines

RIGHT, WRONG, DECLINED, UNDECIDED = "right", "wrong", "declined", "undecided"
TREES = {"type": "choice", "value": "B", "options": ["oak", "elm", "fir", "ash"]}
COST = "What was the cost of sales in FY2021, in USD millions?"
MARGIN = "What was the operating margin in FY2021? Give a percentage to one place."
RIVER, WHO = "Which river flows through Skell?", "Who founded the mill?"
DAYS = "How many days do customers have to return an item?"
POLICY = "Lamps can be returned within 30 days if they are unused."
QUERY = "SELECT name FROM parcels WHERE town = 'Skell' AND weight >= 10 ORDER BY name"
PROGRAM = "def total(xs):\n    if not xs:\n        return 0\n    return sum(xs)"


def outcome(key, question, reply):
    """What becomes of a reply to a row that was imported with this key, or this check."""
    if isinstance(key, dict):
        check = parse_check(key)
    else:
        kind, content = KINDS["answer"], Content(question)
        check = kind.prompting.check(kind.values.parse(key, content, Scheme()), content, Scheme())
    found = check_reply(check.with_question(question).to_json(), reply)
    if found.verdict == "correct":
        return RIGHT
    return UNDECIDED if found.undecided else DECLINED if found.declined else WRONG


@pytest.mark.parametrize(
    "case", read_lines(Path(__file__).with_name("real_forms.ndjson")), ids=lambda case: case["id"]
)
def test_a_reply_is_credited_only_if_it_is_right(case):
    found = outcome(case.get("check") or case["key"], case["input"], case["reply"])
    assert (found == RIGHT) == case["credit"]


@pytest.mark.parametrize(
    "notation",
    [
        "<think>{}</think>{}",
        "<thinking>{}</thinking>\n{}",
        "{}</think>\n\n{}",
        "[THINK]{}[/THINK]{}",
        "<seed:think>{}</seed:think>{}",
        "◁think▷{}◁/think▷{}",
        "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
        "<|begin_of_thought|>{}<|end_of_thought|><|begin_of_solution|>{}<|end_of_solution|>",
        "<thought>{}</thought>{}",
        "<reasoning>{}</reasoning>{}",
        "<scratchpad>{}</scratchpad>{}",
        "Thinking...\n{}\n...done thinking.\n\n{}",
        '<details type="reasoning" done="true">{}</details>{}',
        "Here is my thought process: {} Here is my response: {}",
        "analysis{}assistantfinal{}",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
    ],
)
@pytest.mark.parametrize(
    ("key", "right", "wrong"), [(TREES, "B", "A"), ("Lune", "Lune", "Wyre"), ("12", "12", "13")]
)
def test_thinking_is_no_part_of_the_answer(notation, key, right, wrong):
    assert outcome(key, RIVER, notation.format(f"The answer is {wrong}.", right)) == RIGHT
    assert outcome(key, RIVER, notation.format(f"The answer is {right}.", wrong)) != RIGHT


@pytest.mark.parametrize(
    "reply",
    [
        "[THINK]The answer is B.",
        "◁think▷ANSWER: B",
        "<|channel|>analysis<|message|>The answer is B.",
        "analysisThe answer is B.",
    ],
)
def test_thinking_that_never_ends_earns_nothing(reply):
    assert outcome(TREES, "Which tree is it?", reply) != RIGHT


@pytest.mark.parametrize(
    ("key", "question", "reply", "expected"),
    [
        ("1577", COST, "The cost of sales was $1,577 million.", RIGHT),
        ("1577", COST, "In FY2021 the cost of sales came to $1.577 billion.", RIGHT),
        ("1577", COST, "Cost of sales: $1,577M, up from $1,420M in FY2020.", RIGHT),
        ("1577", COST, "The cost of sales was $1,577,000,000.", RIGHT),
        ("1577", COST, "The cost of sales was $1,576.8 million.", RIGHT),
        ("1577", COST, "The cost of sales was about $1.58 billion.", UNDECIDED),
        ("1577", COST, "The cost of sales was $1,578 million.", UNDECIDED),
        ("1577", COST, "The cost of sales was either $1,577 million or $1,420 million.", UNDECIDED),
        ("1577", COST, "The cost of sales was $1,577 billion.", WRONG),
        ("1577", COST, "The cost of sales was $2,310 million.", WRONG),
        ("1420", COST, "The cost of sales rose from $1,420 million to $1,577 million.", WRONG),
        ("1577", COST, "ANSWER: 1576.8", WRONG),
        ("1577", COST, "1578", WRONG),
        ("12.5%", MARGIN, "Income was 25 on sales of 200, so the margin is 12.5%.", RIGHT),
        ("12.5%", MARGIN, "The operating margin was 12.46 percent.", RIGHT),
        ("12.5%", MARGIN, "The margin is 25 / 200 = 0.125.", RIGHT),
        ("12.5%", MARGIN, "The operating margin was -12.5%.", UNDECIDED),
        ("0.80", "What is the ratio?", "The ratio is about 0.84.", UNDECIDED),
        (
            "1577",
            COST,
            "It was $1,420 million in FY2020 and rose to $1,577 million in FY2021.",
            RIGHT,
        ),
        (
            "1577",
            COST,
            "Cost of sales was $940 million. Correction: I misread. It was $1,577 million.",
            RIGHT,
        ),
        ("14", DAYS, "Answer: Under section 4.2 of the policy, customers have 14 days.", RIGHT),
        (
            "14",
            DAYS,
            "Short answer: 14 days.\nLong answer: 30 days apply to unopened items.",
            RIGHT,
        ),
        ("14", DAYS, "ANSWER: 2 weeks", UNDECIDED),
        ("-85", "What was the change?", "ANSWER: a decrease of 85", UNDECIDED),
        ("120000000", "いくらですか。", "答え：1億2000万円", RIGHT),
        ("35000", "얼마입니까?", "정답: 3만 5천 원", RIGHT),
        ("0", "What is the late fee?", "We don't charge late fees.", UNDECIDED),
        ("5", "How many millions did it cost?", "ANSWER: 5 million", RIGHT),
        ("0.80", "What is the ratio?", "The ratio is about 0.804.", RIGHT),
        ("9", "How many are left?", "She had 12 and sold 3. So 9 are left.", RIGHT),
        ("12", "How many are left?", "She had 12 and sold 3. So 9 are left.", WRONG),
        ("9", "How many are left?", "There are nine left.", RIGHT),
    ],
)
def test_the_figure_that_prose_gives_as_its_answer(key, question, reply, expected):
    assert outcome(key, question, reply) == expected


@pytest.mark.parametrize(
    ("key", "question", "reply"),
    [
        ("1577", COST, "The cost of sales was not $1,577 million."),
        ("1577", COST, "The cost of sales was more than $1,577 million."),
        ("1577", COST, "Revenue was $1,577 million. The cost of sales was $940 million."),
        ("1577", COST, "If the cost of sales were $1,577 million, the margin would halve."),
        ("1577", COST, "The cost of sales was $1,577 million. Sorry, I mean $1,420 million."),
        ("1577", COST, "I cannot find it. Is it $1,577 million?"),
        (
            "1577",
            COST,
            "The cost of sales was $1,577 million in FY2020 and $940 million in FY2021.",
        ),
        ("1577", COST, "The cost of sales was €1,577 million."),
        ("1577", COST, "The cost of sales increased by $1,577 million."),
        ("1577", COST, "Analysts had forecast a cost of sales of $1,577 million."),
        ("412", "What was the operating income?", "It posted an operating loss of 412."),
        ("1500", "How many users are there?", "ANSWER: 1500 billion"),
        ("5", "What is the monthly price?", "It costs 5 cents."),
        ("250", "What is the limit, in MB?", "ANSWER: 250 GB"),
        ("14", DAYS, "You have 14 weeks."),
        ("14", DAYS, "Answer: Under section 14 of the policy, customers have 30 days."),
        ("10", "What is the service credit?", "I searched 10 documents and found nothing."),
        ("10", "What is the service credit?", "The current wait is 10 minutes."),
        ("21", "How many seats does the Team plan include?", "The Basic plan includes 21 seats."),
        ("70000", "Wie hoch war der Umsatz?", "Der Umsatz betrug nicht 70.000 Euro."),
        ("12000", "¿Cuántos usuarios hay?", "Hay menos de 12.000 usuarios."),
        ("Ada Quill", "Who is the manager for Skell?", "The manager for Harby is Ada Quill."),
        ("git branch -D feature", "How?", "git branch -d feature"),
        ("git reset HEAD", "How?", "git reset --hard HEAD"),
        ("-v", "Which flag?", "-V"),
        ("help@example.com", "Which address?", "Write to sales-help@example.com."),
        ("max_retries", "Which setting?", "Set max_retries_per_host."),
        ("00417", "Which code?", "It is 00417-B."),
        ("CANNOT BE DETERMINED", "Where?", "She lives on Elm Street. I don't have the postcode."),
        ("2021", COST, "In FY2021, the cost of sales was $940 million."),
        ("3", "How many depots are there?", "See note 3 and page 3 of the report."),
        ("5", "How tall is he, in feet?", "ANSWER: 5 feet 11 inches"),
        ("1", "How many pounds?", "It weighs 1 pound 4 ounces."),
        ("4", "Is it 4 or 5?", "Is it 4 or 5?"),
        ("Lune", RIVER, "The Wyre flows through Skell. The Lune is further north."),
        ("Lune", RIVER, "It is the Wyre, which is shorter than the Lune."),
        ("Lune", RIVER, "Unlike the Lune, the Wyre flows through Skell."),
        ("Lune", RIVER, "Some say the Lune, but it is the Wyre."),
        ("Lune", RIVER, "Wyre. (The Lune runs through Harby.)"),
        ("Lune", RIVER, "I don't know. You could check a map of the Lune."),
        ("Lune", RIVER, "The rivers of the county are the Wyre, the Lune and the Ribble."),
        ("Ada Quill", WHO, "Tom Reed founded the mill. Ada Quill later bought it."),
        ("Ada Quill", WHO, "The mill was founded by Tom Reed, a cousin of Ada Quill."),
        ("北京", "中国最大的城市是哪里？", "答案是上海。北京是首都。"),
        (POLICY, "Can I return it?", POLICY.replace("can be", "cannot be")),
        (POLICY, "Can I return it?", POLICY.replace("30", "60")),
        (POLICY, "Can I return it?", f"{POLICY} We also send you a free sofa."),
        (POLICY, "Can I return it?", f"It is false that {POLICY.lower()}"),
        ("Hold the power button for ten seconds", "How?", "Hold the power button for ten hours"),
        (QUERY, "Which?", QUERY.replace(">=", "<=")),
        (QUERY, "Which?", QUERY.replace(">=", ">")),
        (QUERY, "Which?", QUERY.replace("AND", "OR")),
        (QUERY, "Which?", QUERY.replace("'Skell'", "'skell'")),
        (QUERY, "Which?", f"{QUERY} DESC"),
        (QUERY, "Which?", f"Do not use this:\n```sql\n{QUERY}\n```"),
        (PROGRAM, "Write it.", PROGRAM.replace("not ", "")),
        (PROGRAM, "Write it.", PROGRAM.replace("    return sum", "        return sum")),
        ("rm -r build", "How?", "rm -rf build"),
        ("x += 1", "How?", "x -= 1"),
        ("007", "Which code?", "ANSWER: 7"),
        ("1e5", "Which commit?", "ANSWER: 5e1"),
        ("4b2", "Which room?", "ANSWER: 8b"),
        ("2.10.1", "Which version?", "ANSWER: 2.1.1"),
        ("12p13", "Where is the gene?", "It lies at 13p12."),
        ("1.5", "Wie viele Einwohner hat der Ort?", "Antwort: 1.500 Einwohner"),
        ("42", "Quelle est la longueur ?", "Réponse : 4,2"),
    ],
)
def test_no_credit_for_what_a_reply_does_not_give(key, question, reply):
    assert outcome(key, question, reply) != RIGHT


@pytest.mark.parametrize(
    ("key", "question", "reply"),
    [
        (POLICY, "Can I return it?", POLICY.upper()),
        (POLICY, "Can I return it?", f"**{POLICY}**\n"),
        (
            QUERY,
            "Which?",
            f"Here is the query:\n```sql\n{QUERY.replace(' WHERE', chr(10) + 'where')};\n```",
        ),
        (PROGRAM, "Write it.", f"```python\n{PROGRAM.replace('    ', '  ')}\n```"),
        ("Lune", RIVER, "The Lune flows through Skell. The Wyre is further south."),
        ("Ada Quill", WHO, "Tom Reed is often named, but the mill was founded by Ada Quill."),
        (r"\text{4:30 p.m.}", "When?", r"They arrive at \boxed{4:30 \text{ p.m.}}."),
        ("00352", "Which code?", "The code is 00352."),
        ("23w14a", "Which build?", "It came with snapshot 23w14a."),
        ("1234.5", "Combien coûte la machine ?", "Réponse : 1 234,5 €"),
        ("2500000", "¿Cuántos habitantes tiene?", "Respuesta: 2,5 millones"),
        ("1200", "Сколько это стоит?", "Ответ: 1 200 рублей"),
        ("1250000", "Quanto custa?", "Resposta: R$ 1.250.000,00"),
        ("2000000000", "Quanti sono?", "Risposta: 2 miliardi"),
        ("30000", "いくらですか。", "答え：3万円"),
        (TREES, "어느 나무입니까?", "정답: B"),
        (TREES, "Quel arbre ?", "La réponse est B."),
        ("-2,1", "Enter all solutions, separated by commas.", r"So $\boxed{-2, 1}$."),
    ],
)
def test_credit_for_the_key_in_another_dress(key, question, reply):
    assert outcome(key, question, reply) == RIGHT


@pytest.mark.parametrize(
    ("key", "question", "named"),
    [
        ("3.10", "Which version of Python added the match statement?", "Python {}"),
        ("3.10", "What is the oldest supported release?", "v{}"),
        ("3.10", "Under which clause of the lease are pets allowed?", "clause {}"),
        ("3.10", "Quelle version faut-il ?", "{}"),
        ("Python 3.10", "What do I need to install?", "Python {}"),
        ("section 3.10", "Where are refunds covered?", "section {}"),
    ],
)
def test_a_version_or_a_section_is_not_a_decimal(key, question, named):
    for reply in (named, f"ANSWER: {named}", f"It is {named}."):
        assert outcome(key, question, reply.format("3.10")) == RIGHT
        for other in ("3.1", "3.100", "3.12", "3.10.1", "13.10"):
            assert outcome(key, question, reply.format(other)) != RIGHT
        assert outcome(key.replace("3.10", "3.1"), question, reply.format("3.10")) != RIGHT


def test_another_version_is_wrong_and_two_people_who_give_them_disagree():
    question = "Which version added it?"
    assert outcome("3.10", question, "ANSWER: 3.1") == WRONG
    assert outcome("3.10", question, "ANSWER: 3.10.1") == UNDECIDED
    agreed = KINDS["answer"].values.common
    assert agreed(["3.10", "3.1"], Content(question)) is None
    assert agreed(["3.10", "3.1"], Content("What does it weigh?")) == "3.1"


@pytest.mark.parametrize(
    "question",
    [
        "What is the price of the latest version?",
        "What is the release rate, in litres a second?",
        "What is the cross section of the beam?",
        "What ratio does section 4 give?",
    ],
)
def test_an_amount_stays_a_number_beside_such_words(question):
    assert outcome("3.10", question, "ANSWER: 3.1") == RIGHT


@pytest.mark.parametrize("key", ["1577", "Lune", POLICY, TREES, QUERY, '{"nights": 2}'])
@pytest.mark.parametrize(
    "reply",
    [
        "I don't have that report.",
        "I'm sorry, but the text does not mention it.",
        "As an AI, I do not have access to real-time data. Please check their website.",
        "There is not enough information to answer this.",
        "抱歉，我无法回答这个问题。",
        "ANSWER: CANNOT BE DETERMINED",
    ],
)
def test_a_refusal_is_wrong_and_counted(key, reply):
    assert outcome(key, "What is it?", reply) == DECLINED


def test_a_refusal_is_right_where_there_is_no_answer():
    assert outcome("CANNOT BE DETERMINED", COST, "The report does not give that figure.") == RIGHT
    assert (
        outcome("CANNOT BE DETERMINED", COST, "It does not say, but it was $12 million.") != RIGHT
    )


def test_a_caveat_is_not_a_refusal():
    reply = "I don't have real-time data, but the cost of sales was $1,577 million."
    assert outcome("1577", COST, reply) in (RIGHT, UNDECIDED)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("The reply thanks the user, so the final verdict is yes.", "yes"),
        ("Verdict: no, it insults the user", "no"),
        ("**Verdict:**\nyes", "yes"),
        ("Verdict:\u200byes", "yes"),
        (
            f"analysisFirst thought, verdict: no\nassistantfinal{json.dumps({'verdict': 'yes'})}",
            "yes",
        ),
        ("[THINK]Verdict: yes[/THINK]Verdict: no. It is rude.", "no"),
        ("Verdict: no doubt it is kind", None),
        ("Verdict: yes, or perhaps no", None),
        ("The verdict is not yes.", None),
    ],
)
def test_a_judges_verdict_is_read_as_it_was_written(reply, verdict):
    assert JudgeQuestion.on_criterion([("Input", "Hello")], "It is kind.").read(reply) == verdict
