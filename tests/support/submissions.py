"""A trial to give to one check."""

from evalgit.checks.submission import Submission


def submitted(case, answer=None, *, workspace=None, judge=None, checkout=None):
    return Submission(case, answer, workspace, judge, checkout)
