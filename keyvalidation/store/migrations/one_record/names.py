"""The identities of labels. Release 0.2.0 wrote each new name into every stored value."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from keyvalidation.questions.choices import Choices
from keyvalidation.store.migrations.one_record.schema import Record


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    """A value is one label, or a JSON list of labels or of highlights."""
    if not (value and names and value.startswith(('["', "[{"))) or value in names:
        return names.get(value, value)
    members: list[Any] = [
        each | {"label": names.get(each["label"], each["label"])}
        if isinstance(each, dict)
        else names.get(each, each)
        for each in json.loads(value)
    ]
    members = sorted(set(members)) if isinstance(members[0], str) else members
    return json.dumps(members, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


class LabelNames:
    """A task's guidelines, with the `Choices` that its changes to labels come to."""

    def __init__(self, guidelines: list[Record], originals: Mapping[Any, tuple[int, Any]]) -> None:
        self.versions, self._originals = {each["version"]: each for each in guidelines}, originals
        self.latest = guidelines[-1]
        for each in guidelines:
            version, change = each["version"], each["label_change"] or {}
            before = self.versions.get(change.get("from", version - 1))
            each["choices"] = dict(before["choices"]) if before else {}
            each["base"] = before["base"] if before and change else version
            if before and not change:
                each["choices"] |= dict(self._carried(before, each))
            elif "is_merge" in change:
                own = each["choices"].get(question := change["question"] or "", Choices())
                if change["old"] and change["new"]:
                    change_name = own.merged if change["is_merge"] else own.renamed
                    own = change_name(change["old"], change["new"])
                each["choices"][question] = own.offering(self._labels(each)[question], version)
        self.has_renames = any(each.names for each in self.latest["choices"].values())

    @staticmethod
    def _labels(guideline: Record) -> dict[str, list[str]]:
        questions = (guideline["form"] or {}).get("questions", ())
        by_name = {each["name"]: each.get("labels", []) for each in questions}
        return by_name or {"": guideline["labels"]}

    @staticmethod
    def _key(guideline: Record) -> str:
        questions = (guideline["form"] or {}).get("questions", ())
        return next((each["name"] for each in questions if each.get("key")), "")

    def _carried(self, before: Record, now: Record) -> Iterator[tuple[str, Choices]]:
        earlier = self._labels(before)
        for name, labels in self._labels(now).items():
            was = self._key(before) if name not in earlier and name == self._key(now) else name
            kept = before["choices"].get(was, Choices())
            if was not in earlier or set(earlier[was]) != set(labels):
                kept = replace(kept.offering(labels, now["version"]), since=now["version"])
            yield name, kept

    def at(self, when: float) -> Record:
        """Return the guideline that stood at this time."""
        earlier = (version for version, each in self.versions.items() if each["created_at"] <= when)
        return self.versions[max(earlier, default=1)]

    def choices(self, question: str | None, guideline: Record | None = None) -> Choices:
        guideline = guideline or self.latest
        found: Choices = guideline["choices"].get(question or self._key(guideline), Choices())
        return found

    def identified(
        self, value: Any, question: str | None, then: Record | None = None, place: Any = None
    ) -> Any:
        """`value` has the names of the guideline `then`. A merge kept what its `place` held before."""
        if isinstance(value, dict):
            return {
                name: self.identified(each, name, then, (*place, name))
                for name, each in value.items()
            }
        own = self.choices(question, then)
        if found := self._originals.get(place):
            before = self.versions[self.versions[found[0]]["label_change"]["from"]]
            original = _renamed(found[1], self.choices(question, before).identities)
            if _renamed(original, own.names) == value:
                return original
        return _renamed(value, own.identities)
