"""A change that is not saved yet, in words."""

from dataclasses import dataclass

from assistants.changes.change import counted
from assistants.changes.changed_assistant import changed_assistant
from assistants.changes.labelled_rows import LabelledRows
from assistants.saved import SavedAssistant
from common.i18n import Message, msg
from compare.changes.comparison import Comparison
from scoring.words import shortened


@dataclass(frozen=True)
class Pending:
    saved: SavedAssistant
    labelled: LabelledRows
    comparison: Comparison | None  # None until it is checked, and after any further change.

    def described(self) -> list[Message]:
        change, sentences = self.labelled.change, []
        if change.corrections:
            sentences.append(counted(change.corrections))
        for rename in change.renames:
            merged = msg("“{old}” is merged into “{new}”.", old=rename.old, new=rename.new)
            renamed = msg("“{old}” is renamed to “{new}”.", old=rename.old, new=rename.new)
            sentences.append(merged if rename.is_merge else renamed)
        if new_labels := self.labelled.new_labels:
            listed = shortened(", ".join(new_labels), 200)
            sentences.append(msg("New labels: {labels}.", labels=listed))
        return sentences + self._on_examples()

    def _on_examples(self) -> list[Message]:
        assistant = self.saved.assistant
        if assistant.method == "taught":
            return []
        old = {question for question, *_ in assistant.task.examples}
        old |= {example.question for example in assistant.entry.examples}
        examples = changed_assistant(assistant, self.labelled.change).task.examples
        count = sum(question not in old for question, *_ in examples)
        if not count:
            return []
        sentences = [msg("Corrected rows that become examples: {count}.", count=count)]
        if self.saved.shared:
            sentences.append(msg("The assistant is shared, so everyone will see those examples."))
        return sentences
