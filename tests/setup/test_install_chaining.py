"""Other people's hooks keep working beside the shims."""

import os
import subprocess

import pytest

from evalgit.setup.install import shims
from tests.support.packaging import listing

RECORDER = '#!/bin/sh\n{ echo "$1"; cat; } >>~/seen\n'
HELPER = 'echo "helper of $(basename "$0")" >>~/seen\n'

# name -> files, relative to the hooks folder. Each writes "helper of pre-push" to ~/seen.
STYLES = {
    "a helper beside it": {"pre-push": '#!/bin/sh\n. "$(dirname "$0")/.lib"\n', ".lib": HELPER},
    "a helper above it": {
        "pre-push": '#!/bin/bash\n. "$(dirname "${BASH_SOURCE[0]}")/../../lib"\n',
        "../../lib": HELPER,
    },
    "starts itself again": {
        "pre-push": f'#!/bin/sh\n[ -n "$again" ] || again=1 exec sh -e "$0" "$@"\n{HELPER}'
    },
    "a folder of parts": {
        "pre-push": '#!/bin/sh\nfind "$0.d" -type f -exec {} \\;\n',
        "pre-push.d/pre-push": f"#!/bin/sh\n{HELPER}",
    },
    "no shebang": {"pre-push": HELPER},
    "python": {
        "pre-push": "#!/usr/bin/env python3\nimport lib\n",
        "lib.py": "import os, sys\nname = os.path.basename(sys.argv[0])\n"
        "print('helper of', name, file=open(os.path.expanduser('~/seen'), 'a'))\n",
    },
}


@pytest.fixture
def pusher(green):
    green.add_remote()
    return green


def hook(project, name, text):
    path = project.write(f".git/hooks/{name}", text)
    path.chmod(0o755)
    return path


def seen(project):
    log = project.machine.home / "seen"
    return log.read_text().splitlines() if log.exists() else []


def test_both_hooks_get_every_ref_once(pusher):
    hook(pusher, "pre-push", RECORDER)
    pusher.evalgit("install")
    pusher.evalgit("install")
    pusher.git("branch", "good")
    pusher.append("rules.md", "Gift cards never expire.\n")
    pusher.commit()
    assert "rules.md" in pusher.git("push", "origin", "good", "main", code=1).text
    first_words = [line.split()[0] for line in seen(pusher)]
    assert first_words == ["origin", "refs/heads/good", "refs/heads/main"]
    pusher.git("push", "origin", "good")
    pusher.git("push", "origin", "good")
    assert seen(pusher)[-1] == "origin"  # Up to date: no refs, and no blank line.


def test_their_refusal_still_blocks(pusher):
    for name in ("pre-commit", "pre-push"):
        hook(pusher, name, "#!/bin/sh\necho they said no; exit 7\n")
    pusher.evalgit("install")
    assert "they said no" in pusher.commit(code=1).text
    assert "they said no" in pusher.git("push", "origin", "main", code=1).text


@pytest.mark.parametrize("style", STYLES)
def test_a_hook_finds_its_name_and_its_helpers(project, style):
    for name, text in STYLES[style].items():
        hook(project, name, text)
    project.commit()
    project.add_remote()
    project.evalgit("install")
    project.git("push", "origin", "main")
    assert seen(project) == ["helper of pre-push"]
    assert not list(project.root.glob(".git/hooks.*"))


def test_a_relative_link_stays_a_link_and_its_target_is_untouched(project):
    project.write("scripts/any", f"#!/bin/sh\n{HELPER}").chmod(0o755)
    (project.root / ".git/hooks/pre-commit").symlink_to("../../scripts/any")
    (project.root / ".git/hooks/pre-push").symlink_to("nowhere")
    before = listing(project.root / ".git/hooks"), listing(project.root / "scripts")
    project.evalgit("install")
    project.commit()
    assert seen(project) == ["helper of pre-commit"]
    project.evalgit("uninstall")
    assert (listing(project.root / ".git/hooks"), listing(project.root / "scripts")) == before


def test_a_file_that_a_hook_writes_beside_itself_is_kept(project):
    hook(project, "pre-commit", '#!/bin/sh\necho ran >>"$(dirname "$0")/log"\n')
    project.evalgit("install")
    project.commit()
    project.commit()
    assert project.read(".git/hooks/log") == "ran\nran\n"


def test_a_hook_that_was_switched_off_stays_off(project):
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    before = listing(project.root / ".git/hooks")
    project.evalgit("install")
    project.commit()
    project.evalgit("uninstall")
    assert listing(project.root / ".git/hooks") == before


def test_a_hook_written_over_the_shim_supersedes_the_earlier_one(project):
    hook(project, "pre-commit", "#!/bin/sh\necho old >>~/seen\n")
    project.evalgit("install")
    hook(project, "pre-commit", "#!/bin/sh\necho new >>~/seen\n")
    project.evalgit("install")
    project.commit()
    assert seen(project) == ["new"]
    assert "old" in project.read(".git/hooks/unused-1-before-evalgit-pre-commit")


def test_a_hook_that_others_link_to_is_not_moved(project):
    hook(project, "pre-push", RECORDER)
    (project.root / ".git/hooks/post-merge").symlink_to("pre-push")
    before = listing(project.root)
    assert "post-merge is a link" in project.evalgit("install", code=2).err
    assert listing(project.root) == before


def test_under_husky_the_shims_go_where_husky_does_not_rewrite(pusher):
    # husky 9's layout: generated stubs in `_` run the plain scripts above it with `sh -e`.
    pusher.write(".husky/_/h", 'sh -e "$(dirname "$0")/../$(basename "$0")" "$@"\n')
    for name in ("pre-commit", "pre-push"):
        pusher.write(f".husky/_/{name}", '#!/bin/sh\n. "$(dirname "$0")/h"\n').chmod(0o755)
    pusher.write(".husky/pre-push", f"{HELPER}test ! -e ~/refuse\ntrue\n")
    pusher.git("config", "core.hooksPath", ".husky/_")
    generated = listing(pusher.root / ".husky/_")
    pusher.evalgit("install")
    assert listing(pusher.root / ".husky/_") == generated
    pusher.git("push", "origin", "main")
    assert seen(pusher) == ["helper of pre-push"]
    pusher.append("rules.md", "Gift cards never expire.\n")
    pusher.commit()
    assert "rules.md" in pusher.git("push", "origin", "main", code=1).text
    (pusher.machine.home / "refuse").touch()
    assert "rules.md" not in pusher.git("push", "origin", "main", code=1).text


@pytest.mark.parametrize("chained", [False, True])
@pytest.mark.slow
def test_an_open_silent_stdin_does_not_hang(pusher, chained):
    if chained:
        hook(pusher, "pre-push", RECORDER)
    pusher.evalgit("install")
    with subprocess.Popen(
        [".git/hooks/pre-push", "origin", "url"],
        cwd=pusher.root,
        env=pusher.environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as shim:
        shim.wait(timeout=60)
        assert "nothing" in shim.stdout.read()


@pytest.mark.parametrize("kind", ["link", "file", "file on a disk with no hard links"])
def test_at_no_moment_is_there_no_hook(project, monkeypatch, kind):
    slot = hook(project, "pre-push", RECORDER)
    if kind == "link":
        slot.rename(project.root / "theirs")
        slot.symlink_to("../../theirs")
    present = []

    def watched(step):
        def run(*arguments):
            if step is real_link and "disk" in kind:
                raise PermissionError
            step(*arguments)
            present.append(os.access(slot, os.X_OK))

        return run

    real_link = os.link
    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink", "link", "symlink"):
            patch.setattr(os, name, watched(getattr(os, name)))
        shims.place(str(slot.parent), "pre-push")
        shims.remove(str(slot.parent), "pre-push")
    assert present and all(present)
    assert slot.read_text() == RECORDER and slot.is_symlink() == (kind == "link")


def test_a_line_added_to_the_end_of_a_shim_runs(pusher):
    pusher.evalgit("install")
    pusher.append(".git/hooks/pre-push", "echo added >>~/seen\n")
    pusher.git("push", "origin", "main")
    pusher.append("rules.md", "Gift cards never expire.\n")
    pusher.commit()
    pusher.git("push", "origin", "main", code=1)
    assert seen(pusher) == ["added"]


def test_a_hook_that_reinstalls_itself_over_the_gate_is_noticed(pusher):
    # As lefthook does, on its first run after its config has changed.
    sync = "cd .git/hooks; mv pre-push pre-push.old; cp before-evalgit-pre-push pre-push"
    hook(pusher, "pre-commit", f"#!/bin/sh\n[ -e .git/hooks/pre-push.old ] || {{ {sync}; }}\n")
    hook(pusher, "pre-push", RECORDER)
    pusher.evalgit("install")
    pusher.append("rules.md", "Gift cards never expire.\n")
    pusher.run("sh", "-c", pusher.commit(code=1).err.partition("To go on: ")[2])
    pusher.commit()
    assert "rules.md" in pusher.git("push", "origin", "main", code=1).text


def test_uninstall_puts_back_a_hook_that_a_later_hooks_path_shadows(project):
    hook(project, "pre-push", RECORDER)
    before = listing(project.root / ".git/hooks")
    project.evalgit("install")
    project.git("config", "core.hooksPath", "other")
    project.evalgit("uninstall")
    assert listing(project.root / ".git/hooks") == before
