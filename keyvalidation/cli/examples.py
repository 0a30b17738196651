"""The examples that end each command's help. A test parses each against the real command."""

_LINES = """
demo
demo --port 8600
start logs.jsonl
start logs.csv --task routing --labels billing,delivery,other --by channel
init evals
serve
serve --port 8600
status
status routing
check-keys test.xlsx --models one,two,three
check-keys quiz.csv --key Answer --models one,two,three --out checked.csv

task add routing --kind label --labels billing,delivery,other
task add bot --form rag
task add quiz --kind answer --annotators 0
task form bot
task rename routing support-routing
task set routing --annotators 3
task archive routing
task delete routing --yes
import routing logs.csv --input text --dry-run
import quiz test.csv --input Question --options A,B,C,D --key Answer
import receipts receipts.zip --image scan
sample routing
sample routing -n 300 --by channel
sample quiz --all
guideline show routing
guideline revise routing guideline.md --rows fresh
guideline revise bot --form form.toml
generate numeric-grounding --rows 600 --seed 7 --out fresh.jsonl

people add first second
people add lead --role maintainer
people role first viewer
people reissue first
people revoke first
people exclude first routing --reason "Used an old guideline."
people include first routing
people tasks first routing bot
people list
people report routing
agreement routing
agreement ratings.csv --scale low,medium,high
resolve routing --majority
resolve routing --from decisions.csv
findings bot
findings bot --rows "problem=invented a fact"
labels import routing labels.csv --source people
labels export routing --out labels.csv
labels rename routing delivery shipping
labels unmerge routing
labels add routing fraud --definition "A card was misused."
labels remove routing other
round start routing --rows fresh --size 50
round open routing
round list routing
notes bot --search refund
notes bot --names "rude,too long" --question themes
known add routing known.csv --for practice
known remove routing m17
known list routing
steps runs --good

models check
models check one two
vote routing --models one,two,three --dry-run
vote routing --models one,two,three --max-cost 5
vote routing
freeze routing
freeze routing --waive strata --reason "Fraud is rare."
spot-check routing -n 30
rows routing --state disputed --out disputed.csv
diff routing
diff routing@v1 routing@v3
verify datasets/routing/v1
export routing --format dev --out evals/routing
export routing@v2 --format inspect --out routing-inspect
ledger routing

run routing --model candidate --model current
run routing --python bot:answer --name candidate --fail-under 0.9
run routing --model candidate --split heldout
score routing --replies replies.jsonl
score quiz --replies run.eval
board routing
board routing --out board.html
compare routing candidate current
compare routing candidate current --fail-if-worse --out change.md
audit routing
audit quiz --decide 100
audit quiz --decisions quiz-to-check.csv
replay routing --model candidate --verdict wrong
judge bot --models one,two
judge bot --question grounded --compare one,two
judge bot --question grounded --improve one
judge bot --choose one
watch bot this-week.jsonl --max-cost 2
trend routing
runs routing
runs routing --hide candidate
rank pairs --control-length
power --baseline 0.75 --difference 0.05
power --discordance 0.2 --rows 160
rescore routing
check cases.jsonl --fail-if-unexpected
contamination quiz --corpus training/ --model candidate

row find routing "stolen card" --state frozen
row show routing m17
row correct routing m17 --key fraud --reason "The card was stolen."
row edit routing m17 --set "input=My card?" --reason "Cut a name."
row undo-edit routing m17
row undo-decision routing m17 --reason "Decided the wrong row."
row drop routing m17 m18 --reason "These are test messages."
row restore routing m17 --reason "A customer wrote it."
row review routing m17 --reason "Two labels fit."
undo routing
undo routing 12 --dry-run
imports list routing
imports undo routing 2 --yes
drops list routing
drops undo routing 12
redact routing email,phone --dry-run
forget routing m17
forget --containing customer@example.org --dry-run

backup --out evals.zip
restore evals.zip evals-restored
history routing --action froze
move postgresql://answerkey@db.example.org/evals
worker --concurrency 16
"""


def examples_of(command: str) -> list[str]:
    """Return the command lines that show a command, such as "task add", or a group of them."""
    lines = _LINES.splitlines()
    return [f"answerkey {line}" for line in lines if f"{line} ".startswith(f"{command} ")]
