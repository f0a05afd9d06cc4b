"""The dictionary that opens a `linalg.generic` or a `vector.contract`."""

from __future__ import annotations

from irstep.ir.attributes import DictAttr, ListAttr, StringAttr
from irstep.ir.syntax.forms.clauses import Clause, MisfitError, Reading, Writing
from irstep.ir.terms.attributes import EnumAttr

_ITERATORS = "iterator_types"


class Iterators(Clause):
    """It holds the attributes `names`, and spells each iterator type as a string."""

    def __init__(self, *names: str) -> None:
        self.attributes = ("indexing_maps", _ITERATORS, *names)

    def read(self, state: Reading) -> None:
        parser, draft, start = state.parser, state.draft, state.parser.position
        if parser.at("#"):
            given = parser.attribute(typed=False)
            entries = given.entries if isinstance(given, DictAttr) else {}
        else:
            entries = parser.dictionary()
        kinds = entries.get(_ITERATORS)
        if not isinstance(kinds, ListAttr):
            raise parser.extents.expected("{indexing_maps = […], iterator_types = […]}", start)
        for name, value in entries.items():
            (draft.properties if name in self.attributes else draft.attributes)[name] = value
        dialect = draft.name.partition(".")[0]
        draft.properties[_ITERATORS] = ListAttr(
            tuple(
                EnumAttr(dialect, "iterator_type", kind.value, bracketed=True)
                if isinstance(kind, StringAttr)
                else kind
                for kind in kinds.items
            )
        )

    def write(self, state: Writing) -> str:
        entries = {k: v for k, v in state.op.attributes.items() if k in self.attributes}
        kinds = entries.get(_ITERATORS)
        if not isinstance(kinds, ListAttr):
            raise MisfitError
        words = (StringAttr(k.case) if isinstance(k, EnumAttr) else k for k in kinds.items)
        return state.printer.dictionary(entries | {_ITERATORS: ListAttr(tuple(words))})
