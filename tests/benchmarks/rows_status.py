"""`status` in a repository of 100,000 files, for each way of naming the inputs."""

from tests.benchmarks.projects import add_files, keyword_project


def measure(bench):
    project = keyword_project(bench, "status", 200, inputs=None)
    add_files(project, 100_000)
    for number in range(1000):
        project.write(f"prompts/skills/{number}/SKILL.md", f"# Skill {number}\n")
    project.commit()
    config = project.read("Eval/config.yaml")
    for inputs in ("[/prompts/]", "[prompts/]", None):
        project.write("Eval/config.yaml", config + (f"  inputs: {inputs}\n" if inputs else ""))
        project.record()
        project.git("gc", "-q")
        name = f"status, inputs: {inputs or 'the whole tree'}"
        assert "Green" in bench.row_beside_no_op(name, 2, project, "evalgit", "status").output
