"""A disk that fills: at a seeded write of every command, and for real on a tiny private tmpfs."""

import re
import shutil

import pytest

from tests.support.project import EVALGIT
from tests.support.writers import WRITERS, Writer, files, is_scratch, with_board, with_private

# The mount exists only in this shell's own namespace. What it holds at the end goes to ../after.
ON_A_FULL_DISK = """
set -e
cp -a . ../before
mount -t tmpfs -o size=1m tmpfs "$PWD"
cd "$PWD"
cp -a ../before/. .
head -c 2000000 /dev/zero > .git/filler 2> /dev/null || true
"$@" || code=$?
rm .git/filler
cp -a . ../after
exit $code
"""


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - {"prune"}))
def test_a_full_disk_is_named_and_the_same_command_finishes(shop, name, outer_environment):
    writer = Writer(shop, name)
    for moment in writer.moments(("open",), int(outer_environment.get("EVALGIT_TEST_MOMENTS", 1))):
        code, said = writer.run(f"full {moment}")
        assert "No space left on device" in " ".join(said.split())
        assert code == (0 if name == "board annotate" else 2)  # It offers the answer again.
        assert not list(filter(is_scratch, files(shop)))
        writer.check_nothing_is_lost()
        writer.check_that_it_finishes()


def test_answers_whose_report_cannot_be_written_come_from_the_cache(shop):
    blocker = shop.write("Eval/EvalHistory", "")
    assert "cannot write" in shop.evalgit("run", code=2).err
    blocker.unlink()
    shop.evalgit("run")
    assert len(shop.machine.calls()) == 2


@pytest.mark.parametrize("arguments", [("run",), ("board", "run", "diner")])
def test_answers_outlive_a_disk_with_no_room_for_the_cache_either(shop, machine, arguments):
    unshare = ("unshare", "--user", "--map-root-user", "--mount")
    probe = (*unshare, "mount", "-t", "tmpfs", "tmpfs", machine.tmp)
    if not shutil.which("unshare") or shop.run(*probe, code=None).code:
        pytest.skip("this system does not allow a private tmpfs")
    with_private(shop)
    with_board(shop)
    shop.evalgit("validate", "--stamp")
    before = files(shop)
    said = shop.run(*unshare, "sh", "-c", ON_A_FULL_DISK, "sh", EVALGIT, *arguments, code=2).err
    shutil.rmtree(shop.root)
    (machine.folder / "after").rename(shop.root)
    assert "No space left on device" in said
    assert files(shop) == before
    paid = machine.calls()
    for advice in re.findall(r"mkdir -p .*", said):
        shop.run("sh", "-c", advice)
    shop.evalgit(*arguments)
    assert paid and machine.calls() == paid
