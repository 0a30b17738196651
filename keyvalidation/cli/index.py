"""Which module holds each command, and the stage and the line that `answerkey --help` gives it.

Loading every module takes seconds, so only those of the commands that are named get loaded.
"""

COMMANDS = {
    "project": ("init", "demo", "serve"),
    "starting": ("start",),
    "status": ("status",),
    "key_check": ("check-keys",),
    "tasks": ("task", "guideline", "round"),
    "task_changes": ("undo", "imports"),
    "rows": ("row", "drops"),
    "intake": ("import", "sample"),
    "people": ("people",),
    "labels": ("agreement", "labels"),
    "findings": ("findings", "steps", "notes", "known"),
    "voting": ("resolve", "vote", "spot-check"),
    "datasets": ("freeze", "verify", "rows", "diff", "export", "ledger"),
    "scoring": ("run", "score", "models"),
    "comparing": ("board", "runs", "compare", "trend", "power", "rank"),
    "judging": ("judge",),
    "watching": ("watch",),
    "auditing": ("check", "audit", "replay", "rescore"),
    "contamination": ("contamination", "generate"),
    "upkeep": ("backup", "restore", "move", "worker", "history", "forget", "redact"),
}
# Modules that add commands to these groups of other modules.
EXTENSIONS = {"task_changes": ("task", "labels")}

# The stages stand in the order of the work. In each, the commands that most people need come first.
STAGES = {
    "Start here": {
        "demo": "Build an example project, and serve it.",
        "start": "Make a task from a file, with its sample and links.",
        "init": "Make a project in a folder.",
        "serve": "Start the app for annotators and maintainers.",
        "status": "Say where each task stands, and what to do next.",
        "check-keys": "Find the wrong keys in a file. It needs no project.",
    },
    "1. Bring items in": {
        "task": "Add, change or delete a task.",
        "import": "Import items from a file: all of it, or nothing.",
        "sample": "Draw a sample, top it up, or shrink it.",
        "guideline": "Read or revise a task's guideline.",
        "generate": "Write fresh rows of a benchmark.",
    },
    "2. Have people label them": {
        "people": "Add people, and manage their links.",
        "agreement": "Measure how well annotators agree.",
        "resolve": "Decide disputed or contested rows.",
        "findings": "Count the answers to a form's questions.",
        "labels": "Import, export, add, rename or remove labels.",
        "round": "Start, open or list rounds of labelling.",
        "notes": "Group annotators' notes by likeness.",
        "known": "Manage practice items and attention checks.",
        "steps": "Make tests of the marked steps in an agent's runs.",
    },
    "3. Test the keys, and freeze": {
        "models": "Try the configured models.",
        "vote": "Have three models test the keys.",
        "freeze": "Freeze the accepted rows into the next version.",
        "spot-check": "Estimate the wrong keys that the vote kept.",
        "rows": "List a task's sampled rows.",
        "diff": "Show what changed between two versions.",
        "verify": "Check a frozen dataset's files against their hashes.",
        "export": "Write a dataset for another tool.",
        "ledger": "List the uses of the held-out rows.",
    },
    "4. Score, and read the results": {
        "run": "Ask models the rows of a dataset, and score them.",
        "score": "Score replies that were recorded elsewhere.",
        "board": "Show every model that has been scored on a dataset.",
        "compare": "Compare runs on the same rows.",
        "audit": "Look for faults in the scorer and the keys.",
        "replay": "Show raw replies, and the answers that were read.",
        "judge": "Have models judge responses, and assess the judges.",
        "watch": "Judge new logs, and exit 1 if faults have risen.",
        "trend": "Show scores over time.",
        "runs": "List the attempts at each run.",
        "rank": "Rank the models of a pairwise task.",
        "power": "Work out how many rows a comparison needs.",
        "rescore": "Score stored replies again, without a call.",
        "check": "Apply checks to the replies in a file.",
        "contamination": "Test whether a model has seen the rows.",
    },
    "Put a mistake right": {
        "row": "Find rows, read one's story, or change them.",
        "undo": "List the acts on many rows, or undo one.",
        "imports": "List a task's imports, or undo one.",
        "drops": "List the drops of many rows at once, or undo one.",
        "redact": "Replace secrets or personal data in stored items.",
        "forget": "Erase items for good.",
    },
    "Look after the project": {
        "backup": "Write the whole project to one file.",
        "restore": "Make a project from a backup.",
        "history": "Show who did what.",
        "move": "Move a project from SQLite to PostgreSQL.",
        "worker": "Make model calls for a project on PostgreSQL.",
    },
}
SUMMARIES = {name: summary for stage in STAGES.values() for name, summary in stage.items()}
