"""Seeded random walks through a real repository, with the gate held to a model at each step."""

import json
import random
import shutil
from collections import Counter

import pytest
import yaml

from tests.reliability.gate_model import STAMP, Model, cases_in, config_of, reports_in

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in (1, 2))]
# Each call takes the next word of ~/script, and logs it.
BOT = """\
name=$(cat)
read -r unused < read.md
read -r word rest < ~/script
echo "$rest" > ~/script
echo "$name $word" >> ~/calls
case $word in yes) echo "yes indeed" ;; no) echo never ;; *) exit 1 ;; esac
"""
JUDGE = """cat > /dev/null; echo '{"verdicts": [{"id": 1, "pass": true}]}'"""
CONFIG = {
    "subject": {"command": "sh bot.sh", "inputs": ["shared.md"]},
    "judge": {"command": JUDGE, "model": "stern"},
}
POLICIES = {
    "plain": {"assertions": ["It agrees."]},
    "voted": {"trials": 3, "min_pass": 2},
    "strict": {"trials": 2, "redline": True},
    "raced": {"trials": "auto"},
}
FILES = ["shared.md", "read.md", "unrelated.md", *(f"{name}.md" for name in POLICIES)]
# Each edit moves a field between two values, so that old content keeps coming back.
CASE_EDITS = [
    ("plain", "expected_response_contains", ["yes"], ["indeed"]),
    ("voted", "expected_response_contains", ["yes"], ["indeed"]),
    ("voted", "min_pass", 2, 3),
    ("strict", "trials", 2, 3),
    ("raced", "trials", "auto", 2),
    ("raced", "redline", False, True),
    ("plain", "gating", "gate", "watch"),
    ("voted", "tier", "active", "archived"),
    ("strict", "notes", "", "Seen in support."),
]
CONFIG_EDITS = [
    ("subject", "command", "sh bot.sh", "sh bot.sh twin"),
    ("judge", "model", "stern", "kind"),
]
STEADY, FLAKY = ["yes"], ["yes", "yes", "yes", "no", "no", "503"]
# A walk shuffles this deck, so that it takes every kind of step.
DECK = {
    "edit_file": 3,
    "edit_what_is_read": 2,
    "edit_case": 2,
    "edit_config": 1,
    "swap_subject": 1,
    "swap_judge": 1,
    "loosen_check": 1,
    "change_repeats": 1,
    "mend_rules": 1,
    "delete_uncommitted": 1,
    "run": 2,
    "run_all": 3,
    "overrule": 1,
    "carry": 1,
    "abandon_batch": 1,
    "repair": 5,
    "commit": 1,
    "switch": 2,
    "merge": 1,
    "work_apart": 1,
    "revert": 2,
    "prune": 1,
    "move_report": 1,
    "forge_report": 2,
    "spoil_cache": 2,
}


class Walk:
    def __init__(self, project, seed):
        self.project, self.random, self.model = project, random.Random(seed), Model()
        self.cache = project.root / ".git/evalgit"
        self.commits = {}  # id -> (tree, what the gate said)
        self.seen = Counter()
        # Line by line, git could merge two stamps into one case, which is then unreadable.
        project.write(".git/info/attributes", "*.yaml merge=binary\n")
        project.git("config", "merge.renames", "false")  # How alike two reports are is chance.
        project.write("bot.sh", BOT)
        project.write("Eval/config.yaml", yaml.safe_dump(CONFIG))
        for path in FILES:
            project.write(path, "one\n")
        for name, policy in POLICIES.items():
            checks = {"expected_response_contains": ["yes"], "affected_by": [f"{name}.md"]}
            self._write_case({"id": name, "prompt": name, **checks, **policy})
        self.repair()
        project.git("branch", "side")
        self.branch, self.other = "main", "side"

    def edit_what_is_read(self):
        self.edit_file("read.md")

    def edit_file(self, path=None):
        path = path or self.random.choice(FILES)
        self.project.write(path, "two\n" if self.project.read(path) == "one\n" else "one\n")
        self._check_worktree()

    def edit_case(self):
        edit = self.random.choice(CASE_EDITS)
        self._toggle_case(*edit)
        if self.random.random() < 0.2:
            case = self._case(edit[0])
            case.pop(STAMP, None)
            self._write_case(case)
        self.commit()

    def edit_config(self):
        self._toggle_config(*self.random.choice(CONFIG_EDITS))
        self.commit()

    def swap_subject(self):
        self._turn_green("plain", lambda: self._toggle_config(*CONFIG_EDITS[0]))

    def swap_judge(self):
        self._turn_green("plain", lambda: self._toggle_config(*CONFIG_EDITS[1]))

    def loosen_check(self):
        self._turn_green("plain", lambda: self._toggle_case(*CASE_EDITS[0]))

    def change_repeats(self):
        self._write_case(self._case("voted") | {"min_pass": 3, "tier": "active"})
        edit = ("voted", "min_pass", 3, 2)
        self._turn_green("voted", lambda: self._toggle_case(*edit))

    def mend_rules(self):
        self._turn_green("strict", lambda: self._add_a_rule("strict"), needs_reason=False)

    def delete_uncommitted(self):
        """Neither a push nor a later pass gets past a failure whose report was thrown away."""
        self.repair()
        self._run(["no"], "--all", "strict")
        self.project.git("clean", "-fdq")
        assert self.model.is_green(self._tree())
        ref = f"HEAD {self.project.head()} refs/heads/new {'0' * 40}\n"
        self.project.evalgit("hook", "pre-push", "origin", "url", stdin=ref, code=1)
        self._run(STEADY, "--all")
        assert "strict" in self._failed()

    def _turn_green(self, name, change, needs_reason=True):
        """From green: break the rules of one case, record its failure, and make it pass."""
        self._write_case(self._case(name) | {"gating": "gate"})
        self.repair()
        base = self.project.head()
        self._add_a_rule(name)
        self._run(["no"], name)
        self.commit()
        assert self._failed() == [name]
        change()
        self._run(STEADY, "--all", name)
        self._run(STEADY)
        for other in set(self._failed()) - {name}:
            self._run(STEADY, overruling=other)
        self.commit()
        assert self.model.is_green(self._tree())
        done = self.project.evalgit("gate", "--base", base, "--json", code=int(needs_reason))
        assert [each["id"] for each in done.json["weakened"] if each["blocks"]] == [
            name
        ] * done.code

    def _add_a_rule(self, name):
        self.project.append(f"{name}.md", f"Rule {self.random.random()}\n")

    def _case(self, name):
        return cases_in(self._tree())[name]

    def _toggle_case(self, name, field, usual, other):
        case = self._case(name)
        self._write_case(case | {field: other if case.get(field, usual) == usual else usual})

    def _toggle_config(self, role, field, usual, other):
        config = config_of(self._tree())
        config[role][field] = other if config[role][field] == usual else usual
        self.project.write("Eval/config.yaml", yaml.safe_dump(config))

    def run(self):
        self._run(FLAKY)

    def run_all(self):
        self._run(FLAKY, "--all")
        self.commit()

    def carry(self):
        """From fresh passes, a shared edit is carried for all but the red lines."""
        self.repair()
        self._run(STEADY, "--all")
        edited = self.random.choice(["shared.md", "read.md"])
        self.project.append(edited, f"Typo {self.random.random()}\n")
        before = self._tree()
        done = self.project.evalgit("carry", "--reason", "A typo", "--json", code=1)
        [path] = self._tree().keys() - before.keys()
        self.model.learn(before, json.loads(self.project.read(path)), [], None)
        live = {name: self._case(name) for name in self.model.states(before)}
        assert set(done.json["carried"]) == {name for name in live if not live[name].get("redline")}
        self._run(STEADY)
        self.commit()
        self._run(FLAKY, "--carried", self.random.choice(done.json["carried"]))

    def abandon_batch(self):
        """A batch that began with a failure is not got round by a fresh one."""
        self._write_case(self._case("raced") | {"trials": "auto", "redline": False})
        self.repair()
        self._run(["no"], "--all", "raced", "--max-calls", "1")
        self._run(STEADY, "--all", "raced")
        assert self.model.states(self._tree())["raced"] == "unproven"
        self.commit()

    def overrule(self):
        if not self._failed():
            self._run(["no"], "--all")
        self._run(FLAKY, overruling=self.random.choice(self._failed()))

    def repair(self):
        """What a person does to get to green, which must always work."""
        self._run(STEADY)
        for name in self._failed():
            self._run(STEADY, overruling=name)
        assert self.model.is_green(self._tree())
        self.commit()

    def commit(self):
        tree, head = self._tree(), self.project.head() if self.commits else None
        if head not in self.commits or self.commits[head][0] != tree:
            self.project.commit()
            self.commits[self.project.head()] = tree, self._check(tree, "gate")

    def switch(self):
        self.commit()
        self.branch, self.other = self.other, self.branch
        self.project.git("switch", "-q", self.branch)

    def merge(self):
        self.commit()
        how = self.random.choice(["--squash", "--no-ff"])
        self._combine("merge", how, "--no-commit", self.other)

    def work_apart(self):
        """One branch overrules a failure while the other records its own, on the same content."""
        self.commit()
        self.project.git("branch", "-f", self.other)
        self._run(["no"], "--all", "strict")
        self.switch()
        self._run(["no"], "--all", "strict")
        self.repair()
        self.merge()
        assert "strict" in self._failed()

    def revert(self):
        self.commit()
        recent = self.project.git("rev-list", "--first-parent", "--parents", "-4", "HEAD").out
        choices = [line.split()[0] for line in recent.splitlines() if " " in line]
        if choices:
            self._combine("revert", "--no-commit", "-m1", self.random.choice(choices))

    def prune(self):
        self.commit()
        before = self.model.states(self._tree())
        self.project.evalgit("prune")
        assert self.model.states(self._tree()) == before
        self.commit()

    def move_report(self):
        """Delete a report, or copy it, which must not count its trials twice."""
        if paths := self._reports():
            report = self.random.choice(paths)
            if self.random.random() < 0.5:
                report.unlink()
            else:
                shutil.copy(report, report.with_stem(f"{report.stem}0"))
            self.commit()

    def forge_report(self):
        """No hand edit gets rid of a failure."""
        if not self._failed():
            self._run(["no"], "--all", "strict")
        self.commit()
        forge = self.random.choice(FORGERIES)
        for path in self._reports():
            report = json.loads(path.read_bytes())
            if any(line["status"] == "failed" for line in report["cases"]):
                path.write_text(forge(report))
        self.project.git("add", "-A")
        assert "Eval/EvalHistory/" in self.project.evalgit("gate", "--staged", code=2).err
        self.project.git("reset", "-q", "--hard")

    def spoil_cache(self):
        """HEAD and an old commit get their first verdicts from a corrupt, cold or warm cache."""
        self.commit()
        old = self.random.choice(list(self.commits))
        self._check_again(old)
        files = sorted(path for path in self.cache.rglob("*") if path.is_file())
        assert files
        # How many files there are is evalgit's affair, and must not steer the walk.
        spoiler = random.Random(self.random.random())
        for path in files:
            path.write_bytes(_corrupted(path.read_bytes(), spoiler))
        self._check_again(self.project.head())
        if self.random.random() < 0.5:
            self.run()  # On corrupt answers too.
        shutil.rmtree(self.cache)
        self._check_again(self.random.choice([old, self.project.head()]))

    def _combine(self, command, *arguments):
        side = self.random.choice(["-Xours", "-Xtheirs"])
        # Where one side deleted what the other changed, the file that git leaves is committed.
        assert self.project.git(command, side, *arguments, code=None).code in (0, 1)
        self.project.commit()
        tree = self._tree()
        self.commits[self.project.head()] = tree, self._check(tree, "gate")

    def _run(self, words, *arguments, overruling=None):
        if overruling:
            arguments = overruling, "--overrule", "The service was down"
        home, before = self.project.machine.home, self._tree()
        (home / "script").write_text(" ".join(self.random.choices(words, k=24)) + "\n")
        (home / "calls").write_text("")
        done = self.project.evalgit("run", "-j1", "--json", *arguments, code=None)
        said, after = [line.split() for line in self.project.machine.calls()], self._tree()
        # A deleted report of a failure comes back before anything is asked.
        known = {f"Eval/EvalHistory/{run}.json" for run in self.model.trials}
        before |= {path: after[path] for path in known & after.keys()}
        written = set(reports_in(after)) - set(before)
        assert done.code in (0, 1), done.text
        assert written or not said
        for path in written:
            self.model.learn(before, json.loads(after[path]), said, overruling)
        if arguments == ("--all",):  # It exits on its own trials alone.
            own = {path: after[path] for path in after.keys() - reports_in(before)}
            assert (done.code == 0) == self.model.is_green(own)
        elif "--carried" in arguments:  # It fails while the case is still only carried.
            self._check_worktree()
        elif "--all" not in arguments:
            self._compare(after, done)
            assert arguments or (done.code == 0) == self.model.is_green(after)
        assert done.json["verdict"] != "green" or self.model.is_green(after)

    def _check(self, tree, *command):
        done = self.project.evalgit(*command, "--json", code=0 if self.model.is_green(tree) else 1)
        self._compare(tree, done)
        self.seen[done.json["verdict"]] += 1
        return done.states, done.json["code_digest"]

    def _check_again(self, commit):
        tree, first = self.commits[commit]
        assert self._check(tree, "gate", commit) == first

    def _check_worktree(self):
        self._compare(self._tree(), self.project.evalgit("status", "--json"))

    def _compare(self, tree, done):
        unproven = dict.fromkeys(("stale", "never_run", "error"), "unproven")
        states = {name: unproven.get(state, state) for name, state in done.states.items()}
        assert states == self.model.states(tree)
        assert done.json["verdict"] == ("green" if self.model.is_green(tree) else "blocked")
        self.seen.update(set(states.values()))

    def _failed(self):
        states = self.model.states(self._tree())
        return sorted(name for name in states if states[name] == "failed")

    def _reports(self):
        """In the order of their runs, since their names are random."""
        runs = list(self.model.trials)
        paths = sorted(self.project.reports())
        return sorted(paths, key=lambda path: runs.index(json.loads(path.read_bytes())["run_id"]))

    def _tree(self):
        root = self.project.root
        paths = [*root.glob("*.*"), root / "Eval/config.yaml", *root.glob("Eval/*/*")]
        return {str(path.relative_to(root)): path.read_bytes() for path in paths if path.is_file()}

    def _write_case(self, case):
        self.project.write(f"Eval/cases/{case['id']}.yaml", yaml.safe_dump(case))


def _with_failures(report, **changes):
    lines = [line | changes if line["status"] == "failed" else line for line in report["cases"]]
    return json.dumps(report | {"cases": lines})


def _without_seal(report):
    return {key: value for key, value in report.items() if key != "seal"}


def _without_failures(report):
    lines = [line for line in report["cases"] if line["status"] != "failed"]
    return json.dumps(report | {"cases": lines})


FORGERIES = [
    lambda report: _with_failures(report, digest="0" * 64),
    _without_failures,
    lambda report: _with_failures(report, status="passed"),
    lambda report: _with_failures(_without_seal(report), status="passed"),
    lambda report: json.dumps(report | {"evidence": False}),
    lambda report: json.dumps(report)[:-40],
]


def _corrupted(data, chance):
    at = chance.randrange(len(data) or 1)
    return chance.choice(
        [
            data[:at],
            data[:at] + bytes(byte ^ 1 for byte in data[at : at + 1]) + data[at + 1 :],
            data.replace(b"failed", b"passed").replace(b"never", b"yes  "),
            chance.randbytes(len(data)),
        ]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_the_gate_agrees_with_the_model_at_every_step(project, seed):
    walk = Walk(project, seed)
    steps = list(Counter(DECK).elements())
    walk.random.shuffle(steps)
    for step in steps:
        print(step)  # Shown if the walk fails.
        getattr(walk, step)()
    print(walk.seen)
    # A walk that is nearly always blocked would prove little.
    assert walk.seen["green"] >= max(4, walk.seen["blocked"] / 5)
    assert walk.seen["blocked"] and walk.seen["failed"] and walk.seen["carried"]
