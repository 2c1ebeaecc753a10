"""recall_at_k, on the subject's retrieval or on BM25 over a corpus."""

import re
import threading
from weakref import WeakKeyDictionary

from evalgit.base.errors import TrialError
from evalgit.base.terminal import some
from evalgit.checks.notes import Failure
from evalgit.checks.submission import Submission
from evalgit.checks.workspace import Checkout
from evalgit.evidence.answers import Outcome
from evalgit.suite.fields import MOST_RANKED
from evalgit.suite.sections import sections, slug

# These scripts put no spaces between words, so each character is indexed as one.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


class Corpus:
    """The sections of some files, whose ids are `path#heading-slug`, or `path` with no heading."""

    def __init__(self, checkout: Checkout, patterns: list[str]) -> None:
        import sqlite3

        self._lock = threading.Lock()
        self._index = sqlite3.connect(":memory:", check_same_thread=False)
        found = [
            (path, part)
            for path in checkout.paths(patterns)
            for part in sections(checkout.text(path))
        ]
        self.ids = [f"{path}#{part.slug}".removesuffix("#") for path, part in found]
        try:
            self._index.execute(
                "create virtual table sections using "
                "fts5(body, content='', tokenize='porter unicode61 remove_diacritics 2')"
            )
        except sqlite3.OperationalError as error:
            raise TrialError.quoting(
                "`corpus` needs a Python whose SQLite has FTS5", error
            ) from None
        rows = enumerate(_spaced(part.text) for _, part in found)
        self._index.executemany("insert into sections(rowid, body) values (?, ?)", rows)

    def search(self, query: str) -> list[str]:
        # Each word is quoted, so that nothing in a query is FTS5 syntax.
        words = re.sub(r"""[\s!-/:-@\[-`{-~\0]+""", " ", _spaced(query)).split()
        expression = " OR ".join(f'"{word}"' for word in dict.fromkeys(words)) or '""'
        with self._lock:
            rows = self._index.execute(
                "select rowid from sections where sections match ? order by rank, rowid limit ?",
                (expression, MOST_RANKED),
            )
            return [self.ids[number] for (number,) in rows]


_CORPORA: WeakKeyDictionary[Checkout, dict[tuple[str, ...], Corpus]] = WeakKeyDictionary()
_INDEXING = threading.Lock()


def _corpus(checkout: Checkout, patterns: list[str]) -> Corpus:
    with _INDEXING:
        known = _CORPORA.setdefault(checkout, {})
        if tuple(patterns) not in known:
            known[tuple(patterns)] = Corpus(checkout, patterns)
        return known[tuple(patterns)]


def check_recall(submission: Submission) -> Outcome:
    """The outcome has the rank of the best gold id, counted from 1."""
    probe, answer = submission.case.probe, submission.answer
    corpus = _corpus(submission.checkout, probe.corpus) if probe.corpus else None
    gold = probe.gold or []
    if corpus:
        retrieved = corpus.search(probe.query or "")
    elif answer and answer.retrieved is not None:
        retrieved = answer.retrieved_ids
    else:
        raise TrialError.plain(
            "the subject reported no `retrieved` list. A command needs `output: json`; "
            "to search files instead, give `corpus`"
        )

    def is_gold(name: str) -> bool:
        return any(_names_section(each, name) for each in gold) if corpus else name in gold

    rank = next((number for number, name in enumerate(retrieved, 1) if is_gold(name)), None)
    if rank is not None and rank <= probe.top:
        return Outcome("passed", "recall_at_k", f"rank {rank}", rank)
    where = f"it ranked {rank}" if rank else "it was not retrieved"
    if corpus and not any(map(is_gold, corpus.ids)):
        where = "no section of the corpus has that id"
    got = some(retrieved[: probe.top]) or "nothing"
    public = f"expected {some(gold)} in the first {probe.top}, but {where}"
    raise Failure(f"{public}; got {got}", rank=rank, public=public)


def _names_section(gold: str, section_id: str) -> bool:
    """A gold id is a file, `file#heading`, or a heading alone."""
    # A path may hold a # too, but a slug has no dot or slash.
    path, heading = re.split(r"#(?=[^#./]*$)|$", section_id, maxsplit=1)
    gold = gold.removeprefix("./")
    file, _, title = gold.rpartition("#")
    if f"/{path}".endswith(f"/{gold}"):
        return True
    in_file = not file or f"/{path}".endswith(f"/{file}")
    return in_file and bool(heading or file) and slug(title) == heading


def _spaced(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", text)
