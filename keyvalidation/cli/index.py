"""Which module holds each command, and the line that `answerkey --help` gives it.

Loading every module takes seconds, so only those of the commands that are named get loaded.
"""

COMMANDS = {
    "project": {
        "init": "Make a project in a folder.",
        "demo": "Build an example project, and serve it.",
        "serve": "Start the app for annotators and maintainers.",
    },
    "status": {"status": "Say where each task stands, and what to do next."},
    "key_check": {"check-keys": "Test the keys of a file, and write back what was found."},
    "tasks": {
        "task": "Add, change or delete a task.",
        "guideline": "Read or revise a task's guideline.",
        "round": "Start, open or list rounds of labelling.",
    },
    "task_changes": {
        "undo": "List the acts on many rows, or undo one.",
        "imports": "List a task's imports, or undo one.",
    },
    "rows": {
        "row": "Find rows, read one's story, or change them.",
        "drops": "List the drops of many rows at once, or undo one.",
    },
    "intake": {
        "import": "Import items from a file: all of it, or nothing.",
        "sample": "Draw a sample, top it up, or shrink it.",
    },
    "people": {"people": "Add people, and manage their links."},
    "labels": {
        "agreement": "Measure how well annotators agree.",
        "labels": "Import or export labels, or change a task's set of them.",
    },
    "findings": {
        "findings": "Count the answers to a form's questions.",
        "steps": "Make tests of the steps that people marked in an agent's runs.",
        "notes": "Group annotators' notes by likeness.",
        "known": "Manage practice items and attention checks.",
    },
    "voting": {
        "resolve": "Decide disputed or contested rows.",
        "vote": "Have three models test the keys.",
        "spot-check": "Estimate the wrong keys that the vote kept.",
    },
    "datasets": {
        "freeze": "Freeze the accepted rows into the next version.",
        "verify": "Check a frozen dataset's files against their hashes.",
        "rows": "List a task's sampled rows.",
        "diff": "Show what changed between two versions.",
        "export": "Write a dataset for another tool.",
        "ledger": "List the uses of the held-out rows.",
    },
    "scoring": {
        "run": "Ask models the rows of a dataset, and score them.",
        "score": "Score replies that were recorded elsewhere.",
        "models": "Try the configured models.",
    },
    "comparing": {
        "board": "Show every model that has been scored on a dataset.",
        "runs": "List the attempts at each run.",
        "compare": "Compare runs on the same rows.",
        "trend": "Show scores over time.",
        "power": "Work out how many rows a comparison needs.",
        "rank": "Rank the models of a pairwise task.",
    },
    "judging": {"judge": "Have models judge responses, and assess the judges."},
    "watching": {"watch": "Judge new logs, and exit 1 if faults have risen."},
    "auditing": {
        "check": "Apply checks to the replies in a file.",
        "audit": "Look for faults in the scorer and the keys.",
        "replay": "Show raw replies, and the answers that were read.",
        "rescore": "Score stored replies again, without a call.",
    },
    "contamination": {
        "contamination": "Test whether a model has seen the rows.",
        "generate": "Write fresh rows of a benchmark.",
    },
    "upkeep": {
        "backup": "Write the whole project to one file.",
        "restore": "Make a project from a backup.",
        "move": "Move a project from SQLite to PostgreSQL.",
        "worker": "Make model calls for a project on PostgreSQL.",
        "history": "Show who did what.",
        "forget": "Erase items for good.",
        "redact": "Replace secrets or personal data in stored items.",
    },
}
# Modules that add commands to these groups of other modules.
EXTENSIONS = {"task_changes": ("task", "labels")}
