"""The files that say what a case's checks are: a custom check's code, and a schema."""

from evalgit.evidence.named_files import program_patterns
from evalgit.git.listing import Files
from evalgit.git.snapshot import Snapshot
from evalgit.suite.config import Responder
from evalgit.suite.refs import select_inputs
from evalgit.suite.schema import Case


def has_own_files(case: Case) -> bool:
    """Whether it may have any."""
    return bool(case.check) or case.expected_json_schema is not None


def own_files(snapshot: Snapshot, case: Case) -> Files:
    files: Files = {}
    for check in case.check or ():
        code = Responder(command=check.command, python=check.python, interpreter=check.interpreter)
        files |= select_inputs(snapshot, program_patterns(code))
    if case.expected_json_schema is not None:
        from evalgit.suite.answer_schemas import schema_files

        for path in schema_files(snapshot, case).paths:
            files |= snapshot.follow([f"./{path}"])
    return files


def spares_own_files(subject: Responder, case: Case) -> bool:
    """Whether the whole tree, as the subject's inputs, leaves them out.

    Its reads are then observed, so it is still bound to any of them that it does read.
    """
    return (
        bool(case.check or case.schema_path)
        and bool(subject.command or subject.python)
        and (subject.inputs, case.inputs) == (None, None)
        and subject.observe is not False
    )
