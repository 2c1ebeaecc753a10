"""A subject that reads files outside its `inputs`, and says what they hold."""

from tests.support.subjects import case, with_bot

# It reads the files named on the next line of ~/reads, or else policy.md.
READER = """
script = home / "reads"
line, _, rest = script.read_text().partition("\\n") if script.exists() else ("", "", "")
script.write_text(rest)
words = " ".join(open(name).read() for name in line.split() or ["policy.md"]).split()
print("no" if "no" in words or (home / "flake").exists() else "yes")
(home / "flake").unlink(missing_ok=True)
"""


def with_reader(project, *cases, settings=""):
    project.write("policy.md", "fine\n")
    project.write("other.md", "fine\n")
    with_bot(project, READER, *(cases or [case("one")]), settings=settings)
    return project


def record_reads(project, *arguments, reads="", flake=False, code=0):
    """Run and commit. Reports are numbered, as several runs fall within one second."""
    project.write(project.machine.home / "reads", reads)
    if flake:
        project.write(project.machine.home / "flake", "")
    project.evalgit("run", "-j1", *arguments, code=code)
    *earlier, report = project.reports()
    report = report.rename(report.with_name(f"2020-01-01_{len(earlier):06}_manual_run.json"))
    project.commit()
    return report
