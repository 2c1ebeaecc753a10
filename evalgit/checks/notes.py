"""How a check says that it failed."""

from evalgit.base.errors import Noted
from evalgit.base.terminal import excerpt
from evalgit.evidence.answers import Verdict

_WIDTH = 120


class Failure(Noted):
    """A definite failure. `Noted` says what `public` may hold.

    `quoted` is the whole of any text that the note quotes a part of. It is scanned for secrets
    too, since a cut can leave most of a secret and hide what gave it away.
    """

    def __init__(
        self,
        note: str,
        quoted: str = "",
        rank: int | None = None,
        verdicts: tuple[Verdict, ...] = (),
        *,
        public: str = "",
    ) -> None:
        super().__init__(note, public=public)
        self.quoted = quoted
        self.rank = rank
        self.verdicts = verdicts


def quote(text: str, around: str = "") -> str:
    start = max(0, text.lower().find(around.lower()) - _WIDTH // 3) if len(text) > _WIDTH else 0
    return f'"{"…" * bool(start)}{excerpt(text[start:], _WIDTH)}"'
