"""What a case is bound to in one tree, under any digest scheme."""

from msgspec import Struct

from evalgit.evidence.input_sets import InputSet
from evalgit.evidence.used import View


class Binding(Struct, frozen=True, gc=False):
    digest: str
    sets: tuple[InputSet, ...]
    answer_sets: str  # The ids of the sets that shape the answer, as against its grade.
    view: View  # Its `resolve` makes a trial's `used`, and its `holds` checks that.
