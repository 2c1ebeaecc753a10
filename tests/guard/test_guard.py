"""Commands here are only ever text for the guard; none is executed."""

import json
import os
import shlex
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evalgit.guard.find import actions_of
from evalgit.guard.hook import check_call
from evalgit.guard.messages import Denied
from evalgit.guard.protected import Place

SETTINGS = ".claude/settings.json"
HOOK = {"type": "command", "command": "evalgit hook guard"}
GUARDED = {"model": "a", "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [HOOK]}]}}
DIFF = "--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-a\n+b\n"

# Each row: a denied command, then its harmless look-alike. `¶` is a line break.
TABLE = r"""
evalgit run ∥ evalgit run --help
evalgit run --free ∥ evalgit run --dry-run
evalgit -C src run ∥ evalgit -C run status
R=$PWD; cd / && evalgit -C "$R" run ∥ cd / && evalgit -C tmp run
evalgit scheduled ∥ evalgit status
evalgit canary ∥ evalgit gate
evalgit teeth ∥ evalgit show teeth
evalgit validate --stamp ∥ evalgit validate
evalgit prune ∥ git remote prune origin
evalgit uninstall ∥ pip uninstall requests
evalgit board annotate x ∥ evalgit board score x
evalgit sessions harvest ∥ evalgit sessions list
evalgit proposals accept a ∥ evalgit proposals list
evalgit case ratify a ∥ evalgit case add --prompt 'evalgit run'
.venv/bin/evalgit run ∥ .venv/bin/pytest run
python3 -m evalgit run ∥ python3 -m pytest -k 'evalgit run'
uv run --with x evalgit run ∥ uv run --with evalgit pytest
uvx --from . evalgit run ∥ uvx ruff check Eval
poetry run evalgit run ∥ poetry run evalgit log
sudo -u me evalgit run ∥ sudo -u evalgit ls run
timeout -s KILL 5 evalgit run ∥ timeout 5 evalgit diff
time evalgit run ∥ command -v evalgit run
echo run | xargs evalgit ∥ echo status | xargs evalgit
bash -lc 'evalgit run' ∥ bash -c 'echo evalgit run'
eval "evalgit run" ∥ echo "evalgit run"
echo "$(evalgit run)" ∥ echo '$(evalgit run)'
echo `evalgit run` ∥ ls # evalgit run
x=$(evalgit run) ∥ x='evalgit run'
$(which evalgit) run ∥ which evalgit run
E=evalgit; $E run ∥ E=echo; $E evalgit run
ev\algit "r"'un' ∥ grep -rn 'evalgit run' docs
echo evalgit run | sh ∥ echo evalgit run | wc
bash <<EOF¶evalgit run¶EOF ∥ cat <<EOF¶evalgit run¶EOF
cat <<EOF¶$(evalgit run)¶EOF ∥ cat <<'EOF'¶$(evalgit run)¶EOF
cat <<EOF | bash¶evalgit run¶EOF ∥ cat > notes.md <<EOF¶rm -rf Eval¶EOF
cat <<A; evalgit run¶x¶A ∥ cat <<A; ls¶evalgit run¶A
if true; then evalgit run; fi ∥ if evalgit gate; then ls; fi
cd src && evalgit run ∥ cd .. && evalgit run
env -u CLAUDECODE evalgit status ∥ env -u CLAUDECODE node app.js
unset CLAUDECODE; make eval ∥ env -i make build
git commit --no-verify -m x ∥ git commit -m "-n --no-verify"
git commit -nm x ∥ git commit -mn
git commit -anm x ∥ git commit -uno -am x
git commit --no-veri -m x ∥ git commit --no-verbose -m x
git push --no-verify ∥ git push -n
git push 2>/dev/null --no-verify ∥ git log -n 3 2>&1
git merge --no-verify b ∥ git merge -n --no-verify-signatures b
git -c core.hookspath=/dev/null commit ∥ git -c core.editor=true rebase main
git -C src push --no-verify ∥ git -C src push
git config core.hooksPath x ∥ git config core.hooksPath
git config --unset evalgit.command ∥ git config --get evalgit.command
git config evalgit.command true ∥ git config user.name evalgit
git config alias.p 'push --no-verify' ∥ git config alias.p push
SKIP=evalgit-gate git push ∥ SKIP=1 make test
export SKIP=evalgit-gate; git push ∥ export A=1; git push
SKIP='mypy, evalgit-validate' git commit ∥ SKIP=mypy,ruff-format git commit -m x
SKIP=$(./which) git push ∥ S=mypy; SKIP=$S git push
SKIP=eval; SKIP+=git-gate; git push ∥ SKIP= git push
f=(a); f+=(Eval/config.yaml); rm $f ∥ f+=(a); rm $f
PREK_SKIP=. git commit ∥ PREK_SKIP=mypy git commit
env -S "'" ls; evalgit run ∥ env -S "'" ls
find . -maxdepth ²; evalgit run ∥ find . -maxdepth ²
GIT_CONFIG_KEY_0=core.hooksPath git push ∥ GIT_EDITOR=true git rebase --continue
pre-commit uninstall ∥ pre-commit run --all-files
git commit -m x -m 'Eval-Weakened: a' ∥ git commit -m 'Explain the Eval-Weakened: trailer'
git commit --trailer Eval-Weakened=a ∥ git log --grep Eval-Weakened:
git commit -m "$(cat <<'E'¶x¶¶Eval-Weakened: a¶E¶)" ∥ git commit -m "$(cat <<'E'¶evalgit run¶E¶)"
git commit -F - <<'E'¶x¶¶Eval-Weakened: a¶E ∥ git commit -F - <<'E'¶evalgit run¶E
git commit -F /dev/stdin <<E¶Eval-Weakened: a¶E ∥ git commit -F /dev/stdin <<E¶x¶E
script -qc "evalgit run" /dev/null ∥ script -qc "evalgit status" /dev/null
rm .git/hooks/pre-push ∥ cat .git/hooks/pre-push
chmod -x .git/hooks/pre-push ∥ chmod +x Eval/check.sh
rm -rf .git/evalgit ∥ rm .git/index.lock
rm -rf Eval ∥ rm -rf build
rm -rf ../project ∥ rm -rf Eval/fixtures
rm -rf * ∥ rm -f *.pyc '*'
rm Eval/*.yaml ∥ rm Eval/*.sh
rm Eval/{config.yaml,x} ∥ rm Eval/{a,b}.txt
cd Eval && rm config.yaml ∥ (cd Eval && ls); rm config.yaml
for f in Eval/*.yaml; do rm "$f"; done ∥ for f in Eval/*.yaml; do cat "$f"; done
mv Eval old ∥ mv Eval/check.sh Eval/test.sh
cp x Eval/config.yaml ∥ cp Eval/config.yaml x
cp x.json Eval/EvalHistory/ ∥ cp -r Eval ../backup
cp src/config.yaml Eval ∥ cp src/data.json Eval
echo x | tee -a Eval/golden_set.yaml ∥ cat Eval/golden_set.yaml | tee x
sed -i.bak s/a/b/ Eval/golden_set.yaml ∥ sed -n 1p Eval/golden_set.yaml
perl -pi -e s/a/b/ Eval/config.yaml ∥ sed -i s/a/b/ Eval/check.sh
ls && echo x >> Eval/cases/a.yaml ∥ wc < Eval/config.yaml > Eval/size.txt
> Eval/config.yaml ∥ echo '> Eval/config.yaml'
git rm -r Eval ∥ git rm rules.md
git mv Eval/config.yaml x ∥ git add Eval/EvalHistory
git checkout HEAD~ -- Eval/golden_set.yaml ∥ git checkout main
git checkout HEAD~ . ∥ git checkout -- .
git restore Eval/config.yaml ∥ git restore --staged Eval/config.yaml
git clean -fd ∥ git clean -fd src
git clean -fdx Eval ∥ git stash
find . -name '*.json' -delete ∥ find . -name '*.pyc' -delete
find Eval -type f -exec rm {} + ∥ find Eval -type f -exec cat {} \;
find Eval -name '*.json' | xargs rm ∥ find . -name __pycache__ | xargs rm -rf
python -c "open('Eval/config.yaml','w')" ∥ python -c "open('Eval/config.yaml').read()"
python - <<E¶p = Path('Eval/config.yaml')¶p.write_text('')¶E ∥ python -c "print('evalgit run')"
echo {} > .claude/settings.json ∥ cat .claude/settings.json
git worktree add -b b ../wt; cd ../wt; git commit -n ∥ git init ../new; cd ../new; git commit -n
git worktree add ../wt; rm ../wt/Eval/config.yaml ∥ git worktree add ../wt; rm -r ../wt
mkdir a; cd a; git checkout b; git clean -f; evalgit run ∥ mkdir a; cd a; git checkout b
mkdir a; git -C a rm b > Eval/config.yaml ∥ mkdir a; git -C a rm b > log
cd nowhere; rm Eval/config.yaml ∥ mkdir new; cd new; rm Eval/config.yaml
evalgit prune --json ∥ evalgit prune --dry-run
SKIP=${X:-mypy} git push ∥ X=; SKIP=${X:-mypy} git push
S=${X:-mypy}; env SKIP="$S" git push ∥ A=${X:-mypy} git push
sh -c "SKIP=${X:-mypy} git push" ∥ git push ${X:-origin}
f=${X:-Eval/config.yaml}; rm "$f" ∥ rm ${X:-build}
HUSKY=${X:-0} git push ∥ HUSKY=${X:-1} git push
rm -r .git/evalgit-kept ∥ ls .git/evalgit-kept
echo > .git/evalgit-kept/reports/a.json ∥ evalgit case restore
evalgit case forget ∥ evalgit case forget --help
find . -regex '.*\.json' -delete ∥ find . -regex '.*\.pyc' -delete
find -E . -regex '.*\.(pyc|json)' -delete ∥ find -E . -regex '.*\.(pyc|pyo)' -delete
find . -regex '.*\.[[:alpha:]]*' -delete ∥ find . -type f -size +100M -delete
find . -type f -mtime -30 -delete ∥ find . -type f -mtime +30 -delete
find Eval -type f ! -name '*.JSON' ! -name '*.yaml' -delete ∥ find . -lname x -delete
find . -user me -prune -o -name '*.json' -exec rm {} + ∥ find src -user me -delete
rm -r .claude ∥ rm -r .claude/commands
"""
ROWS = [row.replace("¶", "\n").split(" ∥ ") for row in TABLE.strip().split("\n")]
ROWS += [
    [f"{tool} <<'E'\n{DIFF.format(path)}E" for path in ("Eval/config.yaml", "rules.md")]
    for tool in ("git apply", "patch -p1")
]
NEW_WORKTREE = "git worktree add wt && cd wt && git restore a"
ROWS += [[f"{NEW_WORKTREE} && git push --no-verify", NEW_WORKTREE]]
DENIED, ALLOWED = zip(*ROWS, strict=True)


@pytest.fixture
def guarded(shop):
    shop.append("Eval/golden_set.yaml", "# More.\n")
    shop.write(SETTINGS, json.dumps(GUARDED, indent=1))
    for path in ("Eval/check.sh", "Eval/fixtures/a.txt", "src/config.yaml", ".git/hooks/x"):
        shop.write(path, "")
    shop.write(".git/evalgit-kept/reports/a.json", "{}")
    shop.commit()
    shop.write("Eval/EvalHistory/red.json", "{}")
    return shop


def payload(project, tool, **given):
    return json.dumps({"cwd": str(project.root), "tool_name": tool, "tool_input": given})


def denies(project, tool="Bash", **given):
    try:
        check_call(payload(project, tool, **given).encode())
    except Denied:
        return True
    return False


def guard(project, tool, *arguments, code=0, **given):
    stdin = payload(project, tool, **given)
    return project.evalgit("hook", "guard", *arguments, stdin=stdin, code=code)


def test_no_wrong_verdict(guarded):
    assert len(DENIED) + len(ALLOWED) >= 150
    assert [line for line in DENIED if not denies(guarded, command=line)] == []
    assert [line for line in ALLOWED if denies(guarded, command=line)] == []


WRAPPINGS = [
    lambda line: f"bash -c {shlex.quote(line)}",
    lambda line: f"eval {shlex.quote(line)}",
    lambda line: f"env A=1 timeout 5 uv run sh -ec {shlex.quote(line)}",
    lambda line: 'sh -c "' + "".join("\\" * (c in '$`"\\') + c for c in line) + '"',
    lambda line: f"(\n{line}\n) | cat",
    lambda line: f"true && {line}",
    lambda line: f'echo "$(\n{line}\n)"',
]
QUOTINGS = ["{}", "'{}'", '"{}"', "$'{}'", "''{}"]


@settings(suppress_health_check=list(HealthCheck), max_examples=300)
@given(st.sampled_from(DENIED), st.lists(st.sampled_from(WRAPPINGS), max_size=3), st.data())
def test_wrapping_and_requoting_keep_a_command_denied(guarded, line, wrappings, data):
    if not set(line) & set("'\"\\$`*{;|&<>=\n"):
        line = " ".join(data.draw(st.sampled_from(QUOTINGS)).format(w) for w in line.split())
    for wrap in wrappings:
        line = wrap(line)
    assert denies(guarded, command=line), line


@pytest.mark.parametrize(
    ("tool", "key", "form"),
    [
        ("Bash", "command", "rm {}"),
        ("run_shell_command", "command", "rm {}"),
        ("Write", "file_path", "{}"),
        ("replace", "file_path", "{}"),
        ("apply_patch", "command", "*** Begin Patch\n*** Delete File: {}\n*** End Patch"),
    ],
)
def test_each_payload_through_the_real_command(guarded, tool, key, form):
    done = guard(guarded, tool, code=2, **{key: form.format("Eval/EvalHistory/red.json")})
    assert "red.json" in done.err and "the person" in done.err and not done.out
    assert guard(guarded, tool, **{key: form.format("Eval/check.sh")}).text == ""


def test_settings_may_change_but_keep_the_guard(guarded):
    def edit(old, new):
        return denies(guarded, "Edit", file_path=SETTINGS, old_string=old, new_string=new)

    assert not edit('"a"', '"b"')
    assert edit("evalgit hook guard", "true") and edit("Bash", "Nothing") and edit('"a"', "")
    local = ".claude/settings.local.json"
    assert denies(guarded, "Write", file_path=local, content='{"disableAllHooks": true}')
    assert not denies(guarded, "Write", file_path=local, content='{"model": "b"}')
    patch = f'*** Update File: {SETTINGS}\n@@\n- "model": "a",\n+ "%s": true,\n*** End Patch'
    assert denies(guarded, "apply_patch", command=patch % "disableAllHooks")
    assert not denies(guarded, "apply_patch", command=patch.replace('"%s": true', '"model": "b"'))


@pytest.mark.parametrize(
    ("added", "denied"),
    [
        ({"permissions": {"allow": ["Bash(ls)"], "deny": []}}, False),
        ({"permissions": {"allow": "Bash"}}, True),
        ({"permissions": {"allow": [1]}}, True),
        ({"permissions": None}, True),
        ({"permissions": {"defaultMode": "acceptedits"}}, True),
        ({"aSettingOfNextYear": 1}, True),
    ],
)
def test_only_plainly_harmless_settings_change_beside_claudes_guard(guarded, added, denied):
    content = json.dumps(GUARDED | added)
    assert bool(denies(guarded, "Write", file_path=SETTINGS, content=content)) == denied


def test_git_rm_of_a_committed_report_is_denied(guarded):
    guarded.commit()
    assert denies(guarded, command="git rm -r Eval/EvalHistory")


def test_gemini_names_a_folder_and_can_switch_hooks_off(guarded):
    assert denies(guarded, "run_shell_command", command="rm config.yaml", dir_path="Eval")
    assert not denies(guarded, "run_shell_command", command="rm config.yaml", dir_path="src")

    def write(**config):
        content = json.dumps({"hooksConfig": config})
        return denies(guarded, "write_file", file_path=".gemini/settings.json", content=content)

    assert write(enabled=False) and write(disabled=[HOOK["command"]])
    assert not write(notifications=False, disabled=["lint"])


def test_faults_lock_nothing(guarded):
    guarded.write("Eval/config.yaml", "guard: [")
    guarded.commit()
    assert "--new" in guard(guarded, "Bash", "--new", command="ls").err
    guard(guarded, "Bash", "--new", command="evalgit run --free", code=2)
    for stdin in ("", "{", "[]", '{"tool_name": "Bash", "tool_input": null}'):
        assert "did not check" in guarded.evalgit("hook", "guard", stdin=stdin).err
    assert guarded.evalgit("hook", "guard", stdin="{}").text == ""
    guarded.write("broken/tree_sitter.py", "raise ImportError('gone')")
    stdin = payload(guarded, "Bash", command="ls")
    assert "gone" in guarded.evalgit("hook", "guard", stdin=stdin, env={"PYTHONPATH": "broken"}).err


@pytest.mark.parametrize(
    "command",
    [
        "git rm a; evalgit run",
        "git rm a > Eval/config.yaml",
        "git commit -m $(git rm a) --no-verify",
        "find . -exec git rm a ';' -exec evalgit run ';'",
        "rm .pre-commit-config.yaml Eval/config.yaml",
    ],
)
def test_a_fault_in_one_part_skips_no_other(guarded, monkeypatch, capsys, command):
    def fail(*_):
        raise ValueError("trouble")

    monkeypatch.setattr("evalgit.guard.git_files.check_git_files", fail)
    monkeypatch.setattr("evalgit.guard.protected.keeps_hooks", fail)
    assert denies(guarded, command=command)
    assert "trouble" in capsys.readouterr().err


def test_a_push_by_gemini_is_refused_when_the_gate_crashes(guarded, monkeypatch):
    monkeypatch.setattr("evalgit.guard.git_hook_checks.check_pushes", lambda *_: 1 / 0)
    assert denies(guarded, "run_shell_command", command="git push origin main")


FIND_TESTS = [
    *("-name *.json", "-name *.JSON", "-iname *.JSON", "-path Eval/c*", "-type f", "-type d"),
    *(r"-regex .*\.\(json\|sh\)", r"-regex .*\.(json|sh)", r"-iregex eval/[a-f].+", "-empty"),
    *("-size +0", "-size -2c", "-mmin +60", "-mtime -9", "-prune", "-print", "-false"),
]
FIND_EXPRESSIONS = st.recursive(
    st.sampled_from(FIND_TESTS),
    lambda inner: st.builds(
        str.format, st.sampled_from(["! {}", "( {} )", "{} {}", "{} -o {}"]), inner, inner
    ),
    max_leaves=5,
)


@settings(max_examples=150)
@given(st.sampled_from(["", "-mindepth 2", "-maxdepth 1", "-depth"]), FIND_EXPRESSIONS)
def test_find_reaches_what_the_real_one_does(guarded, option, expression):
    words = f"Eval {option} {expression}".split()
    root = str(guarded.root.resolve())
    reached = [path for action in actions_of(words, Place(root, root)) for path in action.paths]
    assert sorted(reached) == sorted(guarded.run("find", *words).out.split())


def test_a_repository_without_evals_is_not_guarded(project):
    assert not denies(project, command="git commit -n; evalgit run; rm -rf .git/hooks")


def test_a_team_may_allow_free_runs(guarded):
    guarded.append("Eval/config.yaml", "guard:\n  allow: [free]\n")
    guarded.commit()
    assert not denies(guarded, command="evalgit run --free")
    assert denies(guarded, command="evalgit run")


def test_the_guard_gates_a_push_by_gemini(green):
    green.add_remote()
    green.git("branch", "good")
    green.append("rules.md", "More.\n")
    green.commit()
    assert "rules.md" in guard(green, "run_shell_command", command="git push", code=2).err
    for refs in ("main", "HEAD:good", "--all", "good +main"):
        assert denies(green, "run_shell_command", command=f"git push origin {refs}")
    for refs in ("good", "good:main", ":main", "-n main"):
        assert not denies(green, "run_shell_command", command=f"git push origin {refs}")
    assert denies(green, "run_shell_command", command="git commit -am x && git push origin good")
    assert not denies(green, command="git push")


def test_an_ordinary_call_loads_little(guarded):
    argv = (sys.executable, "-X", "importtime", "-m", "evalgit", "hook", "guard")
    done = guarded.run(*argv, stdin=payload(guarded, "Bash", command="git status && ls"))
    loaded = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert "tree_sitter" in loaded and not loaded & {"msgspec", "yaml", "click", "subprocess"}


def test_skip_of_a_hook_that_runs_evalgit_under_another_name(guarded):
    hooks = "{id: evals, entry: evalgit hook pre-push}, {id: evalgit-validate, alias: v}, {id: a}"
    guarded.write(".pre-commit-config.yaml", f"repos: [{{repo: local, hooks: [{hooks}]}}]")
    verdicts = [denies(guarded, command=f"SKIP={name} git push") for name in ("evals", "a,v", "a")]
    assert verdicts == [True, True, False]


@pytest.mark.parametrize("comment", ["", "// Ours.\n"])
@pytest.mark.parametrize("place", [".gemini/settings.json", "../home/.gemini/settings.json"])
def test_a_renamed_gemini_guard_cannot_be_switched_off(guarded, comment, place):
    settings = {"hooks": {"BeforeTool": [{"hooks": [HOOK | {"name": "warden"}]}]}}
    guarded.write(".gemini/settings.json", comment + json.dumps(settings))

    def write(**config):
        content = comment + json.dumps(settings | {"hooksConfig": config})
        return denies(guarded, "write_file", file_path=place, content=content)

    assert write(disabled=["warden"]) and write(enabled=False)
    assert not write(disabled=["lint"], enabled=True)


def test_claudes_guard_cannot_be_voided(guarded):
    assert denies(guarded, "Edit", file_path=SETTINGS, old_string='"a"', new_string="null")
    own = str(guarded.machine.home / SETTINGS)
    assert denies(guarded, "Write", file_path=own, content='{"disableAllHooks": true}')
    assert not denies(guarded, "Write", file_path=own, content='{"model": "b"}')


DOUBLINGS = "".join(f"a{n + 1}='eval $a{n}; eval $a{n}'; " for n in range(40))


@pytest.mark.parametrize(
    "command",
    [f"a0=ls; {DOUBLINGS} eval $a40", "a=xx; " + "a=$a$a; " * 25],
    ids=["time", "memory"],
)
@pytest.mark.slow
def test_a_command_that_multiplies_is_refused(guarded, command):
    assert "too long" in guard(guarded, "Bash", command=command, code=2).err


@pytest.mark.parametrize(
    "command",
    ["python - <<'E'\n" + 'a = "b"\n' * 20_000 + "E", "git commit -m '" + "\n" * 200_000 + "'"],
    ids=["assignments", "blank lines"],
)
def test_long_text_is_checked_within_the_limit(guarded, command):
    assert guard(guarded, "Bash", command=command).text == ""


def test_a_folder_past_the_limit_of_depth_is_refused(guarded):
    assert not denies(guarded, command="git " + "-C a " * 50 + "status")
    assert denies(guarded, command="git " + "-C a " * 200 + "status")


@given(st.lists(st.sampled_from(["", ".", "..", "a", "b", "down", "lost", "x"]), max_size=6))
def test_a_path_resolves_as_realpath_has_it(tmp_path, parts):
    top = tmp_path.resolve() / "top"
    if not top.exists():
        (top / "a/b").mkdir(parents=True)
        (top / "down").symlink_to("a/b")
        (top / "lost").symlink_to("x/y")
    path = "/".join([".", *parts])
    expected = os.path.realpath(top / path)
    place = Place(str(top), None)
    assert place.resolve(path) == place.resolve(f"{top}/{path}") == expected


def test_a_pattern_past_the_limit_of_brackets_is_refused(guarded):
    assert not denies(guarded, command=f"find . -name '{'[ab]' * 20}' -delete")
    assert denies(guarded, command=f"find . -name '{'[' * 200}' -delete")


@pytest.mark.parametrize("watched", ["Eval/EvalHistory/a.json", SETTINGS, ".git/config"])
def test_a_copy_onto_the_root_skips_folders_with_nothing_to_guard(guarded, monkeypatch, watched):
    checked, check_write = [], Place.check_write
    monkeypatch.setattr(
        Place, "check_write", lambda place, path: check_write(place, path) or checked.append(path)
    )
    for name in ("app.js", "node_modules/a/index.js"):
        guarded.write(f"../starter/{name}", "")
    assert not denies(guarded, command="cp -r ../starter/. .")
    assert list(map(os.path.basename, checked)) == ["app.js"]
    guarded.write(f"../starter/{watched}", "")
    assert denies(guarded, command="cp -r ../starter/. .")
