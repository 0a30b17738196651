"""English wording."""

from keyvalidation.grounding.language import Language

ENGLISH = Language(
    site_parts=(
        "Veld Tarn Osk Brel Quor Halv Drem Ysk Corv Nald Fenn Zorr Ulm Pell Skarn Thav Jor Wex".split(),
        "amoor ewick adale iford ogate umere eholt astow ibeck ocrest afell eridge".split(),
        (" Works", " Mill", " Depot", " Yard", " Foundry", " Trading"),
    ),
    unit_parts=(
        "k dr v sk z thr gl pl sn br".split(),
        "elm av oke urn ib ond ath eln ulp eft".split(),
    ),
    money_parts=("qu zel mor tav yar".split(), "arin ond ivo uld ek".split()),
    annex="{} Annex",
    goods="resin barley copper timber dye wool salt glass clay rope".split(),
    events=(
        "safety incidents",
        "power outages",
        "customer complaints",
        "late deliveries",
        "machine breakdowns",
        "failed inspections",
    ),
    actions=(
        ("produce", "produced", "output"),
        ("ship", "shipped", "shipment volume"),
        ("sell", "sold", "sales volume"),
        ("export", "exported", "export volume"),
    ),
    nouns={
        "amount": "{subject} {act}",
        "count": "number of {subject}",
        "price": "price per {unit} of {subject}",
        "fee": "flat handling fee per {subject} order",
    },
    periods={"": "{}", "fiscal": "fiscal year {}", "calendar": "calendar year {}"},
    statements={
        "actual": (
            "The {noun} at {site} was {amount} in {period}.",
            "For {period}, {site} reported its {noun} as {amount}.",
            "Records for {period} put the {noun} at {site} at {amount}.",
        ),
        "actual amount": (
            "{site} {past} {amount} of {subject} in {period}.",
            "In {period}, {site} {past} {amount} of {subject}.",
            "Over the course of {period}, {amount} of {subject} were {past} by {site}.",
        ),
        "actual count": (
            "{site} logged {amount} {subject} in {period}.",
            "There were {amount} {subject} at {site} during {period}.",
        ),
        "actual price": ("In {period}, {site} charged {amount} per {unit} of {subject}.",),
        "actual fee": (
            "In {period}, {site} added a flat handling fee of {amount} to each {subject} order.",
        ),
        "none": (
            "No {subject} occurred at {site} in {period}.",
            "{site} tracked {subject} throughout {period}, and none occurred.",
            "In {period}, {site} had no {subject} at all.",
        ),
        "planned": (
            "The plan for {period} had set the {noun} at {site} at {amount}.",
            "Before {period} began, {site} had forecast its {noun} at {amount}.",
        ),
        "planned amount": ("{site} had planned to {verb} {amount} of {subject} in {period}.",),
        "planned price": (
            "{site} had planned to charge {amount} per {unit} of {subject} in {period}.",
        ),
        "first correction": (
            "An audit later corrected the {noun} at {site} for {period} to {amount}.",
            "{site} afterwards restated its {noun} for {period} as {amount}.",
            "Owing to a clerical error, the {noun} at {site} for {period} was later revised to {amount}.",
        ),
        "second correction": (
            "A second review then corrected the {noun} at {site} for {period} again, to {amount}.",
            "Later still, {site} restated its {noun} for {period} a second time, as {amount}.",
            "The {noun} at {site} for {period} was then revised once more, to {amount}.",
        ),
    },
    notes={
        "unit": (
            "One {first} equals {many}.",
            "There are {many} in one {first}.",
            "By local custom, one {first} is exactly {many}.",
        ),
        "separate": (
            "{second} is a separate company from {first}, and neither counts the other's figures.",
            "Despite their names, {first} and {second} are separate companies with separate books.",
        ),
        "fiscal": (
            "Fiscal years here run from April to March, so they differ from calendar years.",
            "In these accounts a fiscal year ends in June, and is not the same as the calendar year.",
        ),
    },
    questions={
        "read amount": (
            "How many {units} of {subject} did {site} {verb} in {period}?",
            "What was the actual {noun} at {site} in {period}, in {units}?",
        ),
        "read count": (
            "How many {subject} did {site} have in {period}?",
            "What was the {noun} at {site} in {period}?",
        ),
        "sum amount": (
            "How many {units} of {subject} did {site} {verb} in {period} and {other_period} together?",
            "In {units}, what was the combined {noun} at {site} for {period} and {other_period}?",
        ),
        "difference amount": (
            "In {period}, how many more {units} of {subject} did {site} {verb} than {other_site}?",
            "By how many {units} did the {noun} at {site} exceed that at {other_site} in {period}?",
        ),
        "cost price": (
            "At the actual price for {period}, what does one order of {quantity} of {subject} from {site} "
            "cost in {money}, including the handling fee?",
            "A buyer placed a single order with {site} in {period}, for {quantity} of {subject}. "
            "With the handling fee, what should it cost in {money}?",
        ),
        "convert amount": (
            "Expressed in {target}, how much {subject} did {site} {verb} in {period}?",
            "What was the actual {noun} at {site} in {period}, in {target}?",
        ),
    },
    table_header=("Company", "Figure", "Period", "Status", "Value"),
    table_words={
        "actual": "actual, as reported",
        "planned": "planned",
        "first correction": "actual, corrected",
        "second correction": "actual, corrected a second time",
        "none": "none occurred",
    },
    plural=lambda word: f"{word}s",
    space=" ",
)
