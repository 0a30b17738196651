"""The two splits of a dataset."""

DEV, HELDOUT = "dev", "heldout"
SPLITS = (DEV, HELDOUT)
FILES = "files"


def attached_path(split: str, file_name: str) -> str:
    """Where a frozen folder keeps an attachment of a row in this split."""
    return f"{FILES}/{split}/{file_name}"
