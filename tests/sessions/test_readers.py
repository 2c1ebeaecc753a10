import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.agents.transcripts import MAX_LINE_BYTES
from evalgit.base.notices import notices_to
from evalgit.git.repository import Repository
from evalgit.sessions import readers
from evalgit.sessions.finding import find_sessions, read_events
from evalgit.sessions.signs import says_wrong, with_corrections
from tests.support.agent_clis import AGENTS, headless
from tests.support.agent_servers import Say, Shell
from tests.support.transcripts import (
    CORRECTED,
    INTERRUPTION,
    SOURCES,
    agent,
    claude_line,
    person,
    tool,
    write_transcript,
)


def read(project, *paths):
    [summary] = find_sessions(Repository(str(project.root)), [str(path) for path in paths])
    return summary, list(read_events(summary))


@pytest.mark.parametrize("source", AGENTS)
def test_a_transcript_that_the_real_cli_wrote(project, use_agent, source):
    server = use_agent(source)
    server.play(Shell("echo looked"), Say("60 days."))
    project.run(*headless(source, project.root), stdin="How long for refunds?")
    server.play(Say("30 days."))
    resume = {
        "claude": ["--continue"],
        "codex": ["resume", "--last", "-"],
        "gemini": ["--resume", "latest"],
    }[source]
    project.run(*headless(source, project.root), *resume, stdin="No, that's wrong.")

    summary, events = read(project)
    assert (summary.source, summary.turns, summary.corrections) == (source, 2, 1)
    assert "echo looked" in events.pop(1).text
    said = ["How long for refunds?", "60 days.", "No, that's wrong.", "30 days."]
    assert [event.text.strip() for event in events] == said


@pytest.mark.parametrize("source", AGENTS)
def test_signs_of_trouble(machine, project, source):
    script = (person("Tidy"), tool("ls"), tool("rm a", True), INTERRUPTION, person("Undo that."))
    summary, events = read(project, write_transcript(machine.home, source, project.root, *script))
    assert [event.kind for event in events] == [event.kind for event in script]
    assert (summary.corrections, summary.interruptions, summary.rejections) == (1, 1, 1)
    assert events[2].rejected
    assert "rm a" in events[2].text


@pytest.mark.parametrize("source", SOURCES)
def test_a_messy_file_reads_as_the_clean_one(machine, project, source):
    path = write_transcript(machine.home, source, project.root, *CORRECTED)
    _, clean = read(project, path)
    noise = b'\r\n\r\n[1]\n{"type": "new", "payload": 3}\n\xff\n' + b'{"a":' * 9999 + b"\n"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", noise) + b'{"type": "us')
    assert read(project, path)[1] == clean
    assert [event.correction for event in clean] == [False, False, True]


def test_only_the_persons_words_are_turns(machine, project):
    path = write_transcript(machine.home, "claude", project.root, *CORRECTED[:2])
    queued = {"type": "queued_command", "prompt": "You forgot the tax", "origin": {"kind": "human"}}
    lines = [
        claude_line("user", "That's wrong", isMeta=True),
        claude_line("user", "That's wrong", isCompactSummary=True),
        claude_line("user", "That's wrong", isSidechain=True),
        claude_line("user", "<bash-stdout>That's wrong</bash-stdout>"),
        claude_line("user", "That's wrong") | {"type": "api-request-blob"},
        {"type": "attachment", "attachment": queued | {"origin": {"kind": "task-notification"}}},
        {"type": "attachment", "attachment": queued},
    ]
    path.write_text(path.read_text() + "\n".join(map(json.dumps, lines)))
    summary, events = read(project, path)
    assert (summary.turns, summary.corrections, events[-1].text) == (2, 1, "You forgot the tax")


def test_a_huge_line_is_skipped_aloud(machine, project):
    script = (tool("cat a"), *CORRECTED)
    path = write_transcript(machine.home, "chat", "", *script, output="x" * MAX_LINE_BYTES)
    heard = []
    with notices_to(heard.append):
        assert read(project, path)[0].corrections == 1
    assert "over 16 MB" in "".join(heard)


@pytest.mark.parametrize(
    "text",
    [
        "No, use pnpm.",
        "No, it's 30 days, not 60.",
        "That\u2019s not what I asked for",
        "Hm. You edited the wrong file.",
        "I told you to keep the tests",
        "Wrong. Try again.",
    ],
)
def test_corrections(text):
    assert says_wrong(text)
    assert not any(event.correction for event in with_corrections([agent("Hi"), person(text)]))


@pytest.mark.parametrize(
    "text",
    [
        "no problem",
        "No, thanks",
        "No, that's all.",
        "No, don't worry about it",
        "No, not now",
        "What is wrong with this query?",
        "Tell me if that is wrong.",
        'The customer wrote "that is wrong".',
        "> you forgot the tax\nDraft a reply.",
        "```\nthat is incorrect\n```",
    ],
)
def test_not_corrections(text):
    assert not says_wrong(text)


def test_no_may_answer_a_question():
    script = [person("Set it up"), agent("Shall I use npm?"), person("No, use pnpm.")]
    assert list(with_corrections(script)) == script


@given(st.lists(st.text(min_size=1).filter(str.strip)))
@pytest.mark.slow
def test_chat_text_is_kept_whole(texts):
    class Given(list):
        last_stamp = None

    lines = Given(json.dumps({"role": "user", "content": text}).encode() for text in texts)
    assert [event.text for event in readers.events("chat", lines)] == texts
