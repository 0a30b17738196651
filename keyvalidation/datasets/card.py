"""The dataset's README: its manifest, for people."""

from collections.abc import Iterator

from keyvalidation.datasets.diff import describe_changes
from keyvalidation.datasets.schema import Manifest
from keyvalidation.markdown import fenced, literal, table
from keyvalidation.questions.forms import TaskForm
from keyvalidation.stats.detection import ErrorRates
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.power import USUAL_BASELINE, USUAL_DISCORDANCE
from keyvalidation.wording import counted, listed, marked, points

_MAKERS = {
    "people": "by people",
    "model": "by a model",
    "simulated": "by simulated annotators",
    "imported": "imported, with no word on who made them",
}
_METHODS = {
    "person": "by a maintainer",
    "simulated": "by a simulated maintainer",
    "majority": "by the majority of labels",
    "file": "in a maintainer's file",
    "bulk": "in bulk, without a look at each",
    "steps": "to follow the review of its run",
}
_OUTCOMES = {
    "kept": "kept by the vote",
    "reviewed": "left open by the vote, then accepted on review",
    "exempt": "of a kind that is not voted on",
    "unvoted": "not voted on",
    "incomplete": "with an incomplete vote",
}
_REASONS_SHOWN = 20


def write_card(manifest: Manifest) -> bytes:
    sections = (
        _opening,
        _reach,
        _gates,
        _inputs,
        _attachments,
        _form,
        _judges,
        _keys,
        _vote,
        _left_out,
        _guideline,
    )
    blocks = [block for section in sections for block in section(manifest)]
    return ("\n\n".join(blocks).replace("\r", "") + "\n").encode()


def _opening(manifest: Manifest) -> Iterator[str]:
    rows, parent = manifest["rows"], manifest["parent"]
    yield f"# {literal(manifest['task'])}, version {manifest['version']}"
    yield (
        f"An evaluation set of {manifest['kind']} rows: {rows['dev']:,} dev and {rows['heldout']:,} "
        f"held-out. Frozen by answerkey on {manifest['frozen_on']}"
        + (f", after version {parent['version']}." if parent else ".")
    )
    if parent:
        yield describe_changes(parent["changes"])
    yield f"Do not train on this data. Each row carries this canary: `{manifest['canary']}`"
    yield fenced("answerkey verify FOLDER\nanswerkey run FOLDER --model MODEL")
    yield "Work with `dev.jsonl`. Keep `heldout.jsonl` for one confirmation at the end."


def _reach(manifest: Manifest) -> Iterator[str]:
    yield "## The smallest detectable difference"
    rows = []
    for split, each in manifest["detectable"].items():
        gaps = (points(gap) if gap else "none" for gap in (each["paired"], each["unpaired"]))
        rows += [[split, each["groups"], *gaps]] if each["groups"] else []
    comparisons = ["Two models on these rows", "Against a score on other rows"]
    yield table(["Split", "Independent groups", *comparisons], rows)
    yield (
        f"With 80% power at a two-sided 5%, for models that differ on {USUAL_DISCORDANCE:.0%} of rows, "
        f"or from an accuracy of {USUAL_BASELINE:.0%}."
    )


def _gates(manifest: Manifest) -> Iterator[str]:
    yield "## Gates"
    gates = manifest["gates"]
    rows = [[each["name"], each["state"], each["detail"], each["reason"] or ""] for each in gates]
    yield table(["Gate", "State", "Finding", "Reason for waiving"], rows)


def _inputs(manifest: Manifest) -> Iterator[str]:
    sources, sampling, strata = manifest["sources"], manifest["sampling"], manifest["strata"]
    yield "## Inputs"
    files = [[each["name"], f"{each['records']:,}", each["credit"] or ""] for each in sources]
    yield table(["Source", "Records", "Credit"], files)
    how = f"within each {literal(sampling['by'])}" if sampling["by"] else "without strata"
    if sampling.get("draw") == "traffic":
        how += ", common inputs in proportion to their traffic"
    yield f"Sampled at random {how}, with seed {sampling['seed']}: {counted(sampling['sampled'], 'row')}."
    if manifest["redacted"]:
        yield "Secrets or personal data were replaced by placeholders such as `[EMAIL_0a1b2c3d]`."
    rows = sum(manifest["rows"].values())
    traffic = sum(each["traffic"] for each in strata.values())
    lines = []
    for name, each in strata.items():
        shares = (each["traffic"] / traffic, (each["dev"] + each["heldout"]) / rows)
        lines.append([name, *(f"{share:.1%}" for share in shares), each["dev"], each["heldout"]])
    yield table(["Stratum", "Share of traffic", "Share of rows", "Dev", "Held-out"], lines)


def _attachments(manifest: Manifest) -> Iterator[str]:
    if attached := manifest.get("attachments"):
        yield "## Images and PDFs"
        rows = [
            [split, each["rows"], each["images"], each["documents"], f"{each['bytes'] / 1e6:,.1f}"]
            for split, each in attached.items()
        ]
        yield table(["Split", "Rows with any", "Images", "PDFs", "MB"], rows)
        yield "They are in `files/`, and those in `files/heldout/` are as secret as the held-out rows."
    if databases := manifest.get("databases"):
        yield "## Databases"
        yield (
            f"The dev rows' queries run on {counted(databases['dev'], 'SQLite file')}, and the "
            f"held-out rows' on {databases['heldout']:,}. They are in `files/`, whole and unredacted."
        )
    if shared := manifest.get("in_both_splits"):
        yield (
            f"{counted(shared, 'held-out row has', 'held-out rows have')} a file that dev rows have "
            "too. Unless it is a logo or the like, the rows that share it are not independent."
        )
    if lost := manifest.get("incomplete"):
        yield "## Incomplete rows"
        yield (
            f"The import left out an image, a recording or another part of {lost['dev']:,} dev and "
            f"{lost['heldout']:,} held-out rows. People and models see a mark such as "
            "`[image left out]` in its place, so these rows may not be answerable."
        )


def _form(manifest: Manifest) -> Iterator[str]:
    if "form" not in manifest:
        return
    yield "## The form"
    questions = TaskForm.model_validate(manifest["form"]).questions
    rows = []
    for each in questions:
        when = " and ".join(f"{name} is {' or '.join(own)}" for name, own in each.when.items())
        name = f"{each.name} (the key)" if each.key else each.name
        name += f" (passes: {', '.join(each.passing)})" if each.passing else ""
        rows.append([name, each.ask, each.kind, when or "always"])
    yield table(["Question", "Asks", "Kind", "Asked when"], rows)
    if any(each.otherwise for each in questions):
        yield "Where the key question did not apply, the key is the logged response that people accepted."


def _judges(manifest: Manifest) -> Iterator[str]:
    if "judges" not in manifest:
        return
    yield "## The judge"
    yield (
        "A new bot gets each input as it came. A judge answers the form's criteria about its reply, "
        "which passes if it meets them all. The errors here are on the logged replies, against "
        "people's labels, and leave out the rows that a judge was tuned on."
    )
    rows = []
    for judge in manifest["judges"]:
        name = marked(judge["name"], judge["simulated"])
        name += " (the judge of this version)" if judge["name"] == manifest["judge"] else ""
        for criterion, own in judge["criteria"].items():
            errors = ErrorRates.from_json(own["errors"])
            caught = (
                f"{errors.caught:,} of {errors.faults:,}",
                f"{errors.alarms:,} of {errors.sound:,}",
            )
            rows.append(
                [name, criterion, own["version"], *caught, "yes" if errors.beats_guessing else "no"]
            )
    header = ["Judge", "Criterion", "Version", "Faults caught", "False alarms", "Beats guessing"]
    yield table(header, rows) if rows else "No judge was measured, so a run must name one."


def _keys(manifest: Manifest) -> Iterator[str]:
    labels = manifest["labels"]
    yield "## Who made the labels" if "judges" in manifest else "## Who made the keys"
    lines = [
        f"- {counted(count, 'label')} {_MAKERS[source]}."
        for source, count in sorted(labels["by_source"].items())
    ] or ["- Nobody labelled these rows."]
    if decided := labels.get("findings_decided"):
        on = "by a maintainer" if "judges" in manifest else "on questions other than the key"
        lines.append(f"- {counted(decided, 'dispute')} decided {on}.")
    if maintainers := labels.get("maintainers"):
        who = counted(maintainers, "annotator was", "annotators were")
        lines.append(f"- {who} also a maintainer of the set.")
    if labels["imported_keys"]:
        lines.append(f"- {counted(labels['imported_keys'], 'row')} came with a key.")
    for how, rows in sorted(labels["resolved"].items()):
        lines.append(f"- {counted(rows, 'row')} decided {_METHODS[how]}.")
    for excluded in labels["excluded"]:
        extent, reason = counted(excluded["rows"], "row"), literal(excluded["reason"])
        lines.append(f"- One annotator's labels on {extent} were excluded: {reason}")
    yield "\n".join(lines)
    if measured := [each for each in manifest["agreement"] if each["items"]]:
        if "form" in manifest:
            yield "This is agreement on the key question. The gates have that on each of the others."
        rounds = []
        for each in measured:
            percent, alpha = Estimate(**each["percent"]), Estimate(**each["alpha"])
            rounds.append([each["round"], each["items"], percent.as_percent(), alpha.as_number()])
        yield table(
            ["Round", "Items", "Raw agreement (95% interval)", "Krippendorff's alpha"], rounds
        )


def _vote(manifest: Manifest) -> Iterator[str]:
    yield "## The vote"
    for seated, title in ((True, "Voters"), (False, "Earlier voters")):
        voters = [each for each in manifest["voters"] if each["seated"] == seated]
        if voters:
            names = listed((marked(each["id"], each["simulated"]) for each in voters), len(voters))
            yield f"{title}, which cannot be scored on this set: {literal(names)}."
    outcomes = sorted(manifest["outcomes"].items())
    yield "\n".join(f"- {counted(rows, 'row')} {_OUTCOMES[name]}." for name, rows in outcomes)


def _left_out(manifest: Manifest) -> Iterator[str]:
    left = manifest["left_out"]
    yield "## Rows left out"
    unreviewed = left["dropped_unreviewed"]
    dropped = f"Dropped: {left['dropped']:,}, of which {unreviewed:,} unreviewed."
    warning = " Dropping contested rows unreviewed makes a set easier." if unreviewed else ""
    yield f"Still open: {left['open']:,}. {dropped}{warning}"
    if left["bridging"]:
        yield f"Too like both a dev row and a held-out one: {left['bridging']:,}."
    if reasons := sorted(left["reasons"].items(), key=lambda entry: (-entry[1], entry[0])):
        yield table(["Commonest reasons for dropping", "Rows"], reasons[:_REASONS_SHOWN])


def _guideline(manifest: Manifest) -> Iterator[str]:
    guideline = manifest["guideline"]
    yield f"## Guideline, version {guideline['version']}"
    if guideline["labels"]:
        yield f"Labels: {literal(', '.join(guideline['labels']))}."
    yield fenced(guideline["text"]) if guideline["text"] else "None was written."
