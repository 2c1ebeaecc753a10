"""`board run`."""

import json
import time

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from evalgit.boards.dataset_file import save_samples
from evalgit.boards.folder import Board
from evalgit.suite.boards.records import Challenge, Sample, graded_hash, valid_grades
from tests.support.agent_clis import AGENTS, MODELS
from tests.support.agent_servers import Say
from tests.support.boards import ROSTER, challenge, make_board, pair
from tests.support.model_apis import ModelServer

FOLDER = "Eval/boards/diner"
TWO = [pair("cook")[0], pair("waiter")[0]]
COUNT = 'echo >> "$HOME/calls"; n=$(wc -l < "$HOME/calls")'
DIGESTS_OF_SCHEME_1 = [
    "33a6d1e22b9c4160dc43b5598657359e71ecf460ad37793e1788f993b4772e35952d151a3990a4cc",
    "33a6d1e22b9c416091b4a7ec8ec78f3b71ecf460ad37793e1788f993b4772e353c7133222f137902",
]
STORED = [
    each | {"output": "Old", "digest": digest}
    for each, digest in zip(TWO, DIGESTS_OF_SCHEME_1, strict=True)
]


def board(project, script="echo answer $n", **keys):
    subject = {"command": f"{COUNT}; {script}", "inputs": []}
    make_board(project, **{"challenges": TWO, "subject": subject, "epochs": 2, **keys})


def run(project, *arguments, **options):
    return project.evalgit("board", "run", "diner", "-j1", "--json", *arguments, **options).json


def dataset(project):
    return {e["id"]: e for e in yaml.safe_load(project.read(f"{FOLDER}/dataset.yaml"))["dataset"]}


def epochs(project):
    return [[each["output"], *each["spread"]] for each in dataset(project).values()]


def counted_grades(project):
    found = Board(str(project.root / FOLDER))
    return sorted(valid_grades(found.samples, found.annotations)[0])


def grade_all(project):
    samples = Board(str(project.root / FOLDER)).samples
    grades = [{"id": s.challenge.id, "label": "pass", "graded": graded_hash(s)} for s in samples]
    project.write(f"{FOLDER}/annotations.yaml", json.dumps({"annotations": grades}))


def test_a_command_gets_the_role_prompt_and_is_asked_once_for_each_epoch(project):
    board(project, "cat", epochs=None)
    assert run(project, "--dry-run")["spending"]["other_calls"] == 10
    assert project.machine.calls() == []
    run(project)
    assert epochs(project)[0] == ["System: You are the cook.\n\nUser: Question for cook-cm-in?"] * 5
    assert dataset(project)["waiter-cm-in"].items() >= TWO[1].items()
    run(project)
    assert len(project.machine.calls()) == 10


def test_a_function_gets_the_role_prompt(project):
    project.write("bot.py", "def answer(text):\n    return text\n")
    project.write(".gitignore", "__pycache__\n")
    board(project, subject={"python": "bot:answer"})
    run(project, "--role", "waiter")
    assert [each[0][:27] for each in epochs(project)] == ["System: You are the waiter."]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "bedrock"])
def test_a_provider_gets_the_role_prompt_after_its_own(project, provider):
    project.write("house.md", "Be brief.")
    with ModelServer(provider) as server:
        board(project, subject=server.settings(system="house.md"), epochs=1)
        run(project, "--role", "cook")
    assert [request.messages for request in server.requests] == [
        [("system", "Be brief.\n\nYou are the cook.\n"), ("user", "Question for cook-cm-in?")]
    ]


@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_gets_the_role_prompt_whatever_the_project_sets(project, use_agent, agent):
    server = use_agent(agent)
    server.play(Say("Soup."))
    project.write(".codex/config.toml", 'developer_instructions = "House rule."\n')
    project.write(".gemini/settings.json", '{"context": {"fileName": ["RULES.md"]}}')
    board(project, subject={"agent": agent, "model": MODELS[agent]}, epochs=1)
    run(project, "--role", "cook")
    sent = server.requests[-1].json
    developer = [item for item in sent.get("input", ()) if item.get("role") == "developer"]
    system = sent.get("system") or sent.get("systemInstruction") or developer
    assert "You are the cook." in json.dumps(system)
    assert epochs(project) == [["Soup."]]


def test_a_missing_role_prompt_stops_it_before_any_call(project):
    board(project)
    (project.root / "prompts/waiter.md").unlink()
    assert "prompts/waiter.md" in project.evalgit("board", "run", "diner", code=2).text
    assert project.machine.calls() == []


def test_regenerated_answers_lose_their_grades(project):
    board(project, grades={"cook-cm-in": "pass"})
    assert counted_grades(project) == ["cook-cm-in"]
    run(project)
    assert counted_grades(project) == []
    grade_all(project)
    project.write("prompts/cook.md", "You are the chef.")
    run(project)
    assert counted_grades(project) == ["waiter-cm-in"]
    run(project, "--all")
    assert counted_grades(project) == []


def test_a_new_roster_or_target_keeps_the_answers_even_without_the_cache(project):
    board(project)
    run(project)
    grade_all(project)
    project.commit()
    clone, before = project.machine.project("clone"), dataset(project)
    clone.git("pull", "-q", project.root)
    clone.write("roster.json", json.dumps({**ROSTER, "note": "new"}))
    clone.replace(f"{FOLDER}/challenges.yaml", "Target of cook-cm-in.", "Another.")
    run(clone)
    assert epochs(clone) == epochs(project)
    assert dataset(clone)["cook-cm-in"]["digest"] != before["cook-cm-in"]["digest"]
    assert counted_grades(clone) == ["waiter-cm-in"]


def test_it_resumes_after_the_cap_and_after_a_kill(project):
    board(project, "[ $n = 3 ] && sleep 60; echo answer $n")
    assert list(run(project, "--max-calls", "1", code=1)["unanswered"]) == [c["id"] for c in TWO]
    with project.start("board", "run", "diner", "-j1") as process:
        while len(project.machine.calls()) < 3 and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    run(project)
    assert epochs(project) == [["answer 1", "answer 2"], ["answer 4", "answer 5"]]


def test_a_failed_epoch_is_listed_and_no_epoch_is_counted_twice(project):
    board(project, "[ $n != 2 ] && echo answer $n", epochs=3, challenges=TWO[:1])
    assert run(project, code=1)["unanswered"]["cook-cm-in"].startswith("epoch 2: the command")
    run(project)
    assert epochs(project) == [["answer 1", "answer 4", "answer 3"]]


@pytest.mark.parametrize("secret", ["AKIA" + "A1" * 8, "plain-words-only"])
def test_a_secret_reaches_neither_the_dataset_nor_the_output(project, secret):
    board(project, '[ $n = 2 ] && echo "$LEAK"; echo fine')
    result = run(project, code=1, env={"LEAK": secret, "SHOP_TOKEN": "plain-words-only"})
    assert list(result["unanswered"]) == ["cook-cm-in"]
    assert secret not in json.dumps([result, dataset(project)])


def test_an_edit_during_the_run_discards_the_answers_even_if_undone(project):
    board(project, 'touch "$HOME/../$FILE"; echo answer $n')
    result = run(project, code=1, env={"FILE": "project/prompts/cook.md"})
    assert "prompts/cook.md changed" in result["unanswered"]["cook-cm-in"]
    assert list(dataset(project)) == ["waiter-cm-in"]


def state(project):
    found = project.evalgit("status", "--json")
    return found.states["board:diner"], found.reasons["board:diner"]


def test_an_answer_is_bound_to_what_its_subject_read(project):
    board(project, 'cat "$(echo the) menu.md"', epochs=1)
    project.write("the menu.md", "Soup")
    run(project)
    grade_all(project)
    before = state(project)
    project.write("unread.md", "")
    assert state(project) == before and before[0] != "stale"
    project.write("the menu.md", "Stew")
    assert state(project)[0] == "stale" and "the menu.md changed" in state(project)[1]
    run(project)
    assert epochs(project) == [["Stew"]] * 2 and counted_grades(project) == []


def test_a_subject_that_edits_what_it_read_gives_no_answer(project):
    board(project, "cat menu.md; echo more >> menu.md", epochs=1)
    project.write("menu.md", "Soup")
    assert "menu.md changed" in run(project, code=1)["unanswered"]["cook-cm-in"]


def test_answers_of_scheme_1_count_until_their_inputs_change(project):
    board(project, epochs=1)
    project.write("uv.lock", "Only scheme 2 binds this.")
    project.write(f"{FOLDER}/dataset.yaml", json.dumps({"dataset": STORED}))
    grade_all(project)
    run(project)
    assert state(project)[0] != "stale" and project.machine.calls() == []
    assert [each["digest"] for each in dataset(project).values()] == DIGESTS_OF_SCHEME_1
    assert len(counted_grades(project)) == 2
    project.append("prompts/cook.md", "Be brief.")
    assert state(project) == ("stale", "the system prompt prompts/cook.md changed: cook-cm-in")


def test_unwritten_challenges_are_named_and_removed_ones_dropped(project):
    board(project)
    run(project)
    board(project, challenges=[TWO[0], challenge("new", "cook", "role-fit", prompt="")])
    result = run(project)
    assert (result["unwritten"], result["dropped"]) == (["new"], ["waiter-cm-in"])


def test_the_entries_of_another_tool_stay_as_they_are(project):
    board(project)
    theirs = {**TWO[1], "output": "no", "epoch": 1, "note": None}
    project.write(f"{FOLDER}/dataset.yaml", yaml.safe_dump({"dataset": [theirs]}))
    run(project, "--role", "cook")
    assert list(dataset(project).values())[1:] == [theirs]


@given(st.lists(st.text(min_size=1) | st.sampled_from(["no", "null", "~", "1:30"]), min_size=1))
def test_any_answer_reads_back_the_same(project, texts):
    folder = str(project.root / make_board(project, challenges=TWO))
    sample = Sample(Challenge(**TWO[0]), texts[0], "digest", texts[1:])
    save_samples(Board(folder), [sample])
    assert Board(folder).samples == [sample]
    assert epochs(project) == [texts]
