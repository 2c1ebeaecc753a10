"""The gate's rules once more, from their description alone. It must import nothing of evalgit.

A tree is {path: bytes}. The model never looks at a digest: it remembers what content each trial
was really run on, and what the subject really said.
"""

import hashlib
import json
from collections import Counter, defaultdict

import yaml

STAMP = "validated_by_4gate"
SHARED_INPUTS = ("bot.sh", "shared.md", "read.md")  # The config does not name the last.
STATUS_OF = {"yes": "passed", "no": "failed", "503": "error"}


def cases_in(tree):
    found = (yaml.safe_load(tree[path]) for path in tree if path.startswith("Eval/cases/"))
    return {case["id"]: case for case in found}


def config_of(tree):
    return yaml.safe_load(tree["Eval/config.yaml"])


def reports_in(tree):
    return sorted(path for path in tree if path.startswith("Eval/EvalHistory/"))


def stamp_of(case):
    stamped = {key: value for key, value in case.items() if key not in (STAMP, "notes")}
    text = json.dumps(stamped, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def question_of(case, tree):
    """All that an answer depends on."""
    files = (tree[path] for path in (*SHARED_INPUTS, *case["affected_by"]))
    return case["prompt"], config_of(tree)["subject"]["command"], *files


def content_of(case, tree):
    """All that a result depends on."""
    judge = config_of(tree)["judge"]["model"] if "assertions" in case else None
    return question_of(case, tree), judge, *case["expected_response_contains"]


class Model:
    def __init__(self):
        self.answers = {}  # trial -> (question, status)
        self.trials = {}  # run id -> [(content, batch, trial, status)]
        self.set_aside = {}  # run id -> {(content, trial)}
        self.carried = defaultdict(set)  # run id -> {content}

    def learn(self, tree, report, said, overruling):
        """Take in the report of a run on `tree`, in which the subject said [(case id, word)]."""
        cases, fresh, trials = cases_in(tree), Counter(), []
        for line in report["cases"]:
            case = cases[line["id"]]
            answer = question_of(case, tree), line["status"]
            if line["trial"] not in self.answers:
                fresh[line["id"], line["status"]] += 1
            assert self.answers.setdefault(line["trial"], answer) == answer, "a misused answer"
            trials.append((content_of(case, tree), line["batch"], line["trial"], line["status"]))
        really = Counter((name, STATUS_OF[word]) for name, word in said)
        assert fresh == really, "the report differs from what the subject said"

        aside = set()
        for overrule in report.get("overruled", []):
            assert overrule["id"] == overruling, "nobody asked for this overrule"
            aside |= {(content_of(cases[overruling], tree), each) for each in overrule["trials"]}
        seen = {(each[0], each[2]) for run in self._runs(tree) for each in self.trials[run]}
        assert aside <= seen, "an overrule covers a trial that was not in the tree"
        self.trials[report["run_id"]], self.set_aside[report["run_id"]] = trials, aside
        for carry in report.get("carried", []):
            self.carried[report["run_id"]].add(content_of(cases[carry["id"]], tree))

    def states(self, tree):
        """`unproven` stands for stale, never run and error."""
        runs, states = self._runs(tree), {}
        for name, case in cases_in(tree).items():
            is_live = case.get("tier", "active") in ("active", "stable")
            if case.get(STAMP) != stamp_of(case) and (is_live or STAMP in case):
                states[name] = "unstamped"
            elif is_live:
                content = content_of(case, tree)
                is_carried = any(content in self.carried[run] for run in runs)
                states[name] = _state(case, self._batches(runs, content), is_carried)
        return states

    def is_green(self, tree):
        cases, states = cases_in(tree), self.states(tree)
        gating = [state for name, state in states.items() if cases[name].get("gating") != "watch"]
        return (
            bool(gating)
            and set(gating) <= {"passed", "carried"}
            and "unstamped" not in states.values()
        )

    def _runs(self, tree):
        return [json.loads(tree[path])["run_id"] for path in reports_in(tree)]

    def _batches(self, runs, wanted):
        aside = {each for run in runs for each in self.set_aside[run]}
        batches = defaultdict(dict)
        for run in runs:
            for content, batch, trial, status in self.trials[run]:
                if content == wanted and (content, trial) not in aside:
                    batches[batch][trial] = status
        return [Counter(batch.values()) for batch in batches.values()]


def _outcome(case, batch):
    trials = case.get("trials", 1)
    if trials == "auto":
        may_fail, needed = 0 if case.get("redline") else 3, batch["failed"] + 2
    else:
        needed = trials if case.get("redline") else case.get("min_pass", trials)
        may_fail = trials - needed
    if batch["failed"] > may_fail:
        return "failed"
    if batch["passed"] >= needed:
        return "passed"
    return "in doubt" if batch["failed"] else "open"


def _state(case, batches, is_carried):
    outcomes = {_outcome(case, batch) for batch in batches}
    if "failed" in outcomes:
        return "failed"
    if "passed" in outcomes and "in doubt" not in outcomes:
        return "passed"
    if is_carried and not case.get("redline") and not any(each["failed"] for each in batches):
        return "carried"
    return "unproven"
