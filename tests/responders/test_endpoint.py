"""Applications behind a URL."""

import threading
from contextlib import ExitStack
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from evalgit.base.errors import EvalgitError, TrialError, UnavailableError
from evalgit.evidence.answers import Usage
from evalgit.responders.base import Question
from evalgit.responders.endpoint import Endpoint
from evalgit.suite.config import parse_config
from evalgit.suite.fields import Message
from tests.support.model_apis import AT_ONCE, ModelServer, Reply, config
from tests.support.subjects import case

KEY = "hunter+two/three"
BODY = {"q": "{{prompt}}"}
SIGNED = {"Authorization": "Bearer ${APP_PASS}"}


@pytest.fixture
def connect(monkeypatch):
    monkeypatch.setenv("APP_PASS", KEY)

    def serve(script, path="/ask", **settings):
        server = stack.enter_context(ModelServer("http", script))
        written = config(subject={"http": server.url + path, **settings})
        subject = Endpoint(parse_config("c.yaml", written).subject, threading.Event())
        return server, lambda *turns, **more: subject.answer(Question([*turns] or ["hi"], **more))

    with ExitStack() as stack:
        yield serve


def test_any_prompt_stays_text(connect):
    body = {"q": ["Say {{ prompt }}"], "k": 3, "v": "3"}
    server, ask = connect(lambda r: Reply(b"ok"), "/a/{{prompt}}?q={{prompt}}", body=body)

    @given(st.text(min_size=1))
    @example('", "admin": "${APP_PASS} {{messages}} \\1 &k=#/')
    @example("..")
    def arrives(prompt):
        assert ask(prompt).response == "ok"
        sent = server.requests[-1]
        url = urlsplit(sent.path)
        assert sent.body == {"q": [f"Say {prompt}"], "k": 3, "v": "3"}
        assert [*map(unquote, url.path.split("/"))] == ["", "a", prompt]
        assert parse_qs(url.query) == {"q": [prompt]}

    arrives()


@pytest.mark.parametrize(
    ("path", "found"), [("a[0].b", "x"), ("$.a.-1.b", "x"), ("a", '[{"b":"x"}]'), ("n", "0")]
)
def test_the_answer_is_at_its_path(connect, path, found):
    _, ask = connect(lambda r: Reply({"a": [{"b": "x"}], "n": 0}), body=BODY, response=path)
    assert ask().response == found


@pytest.mark.parametrize("reply", [{"a": []}, {"a": [None]}, {"a": "text"}, b"<html>"])
def test_a_reply_without_it_is_an_error(connect, reply):
    _, ask = connect(lambda r: Reply(reply), body=BODY, response="a[0]")
    with pytest.raises(TrialError, match=r"nothing at|not JSON"):
        ask()


def test_a_conversation_goes_as_messages(connect):
    reply = {"response": "d", "trajectory": ["t"], "usage": {"input_tokens": 2, "output_tokens": 1}}
    body = {"all": "{{messages}}", **BODY}
    server, ask = connect(lambda r: Reply(reply), body=body, output="json")
    answer = ask("c", "e", system="a", earlier=(Message("assistant", "b"),))
    assert (len(answer.trajectory), answer.usage) == (2, Usage(4, 2))
    roles = ["system", "assistant", "user", "assistant", "user"]
    said = [{"role": role, "content": text} for role, text in zip(roles, "abcde", strict=True)]
    assert server.requests[-1].body == {"all": said, "q": "e"}


def test_a_passing_fault_is_retried_and_a_redirect_is_not_followed(connect):
    other, _ = connect(lambda r: Reply(b"yes"), body=BODY)
    replies = [Reply(b"", 503, AT_ONCE), Reply(b"yes"), Reply(b"", 307, {"Location": other.url})]
    _, ask = connect(lambda r: replies.pop(0), "/?q={{prompt}}", headers=SIGNED)
    assert ask().response == "yes"
    with pytest.raises(UnavailableError, match="not followed; correct `http`"):
        ask()
    assert not other.requests


@pytest.mark.parametrize("status", [200, 400, 404])
def test_a_key_that_the_server_quotes_is_removed(connect, status):
    server, ask = connect(
        lambda r: Reply(f"{r.path} {r.headers['authorization']}".encode(), status),
        "/?key=${APP_PASS}",
        body=BODY,
        headers=SIGNED,
        response="a",
    )
    with pytest.raises(TrialError, match=r"\[key\]") as caught:
        ask()
    assert "hunter" not in f"{caught.value} {caught.value.quoted}"
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"body": {"q": "hello"}}, "never sends the prompt"),
        ({"body": {"q": "{{question}}"}}, "only `prompt` and `messages`"),
        ({"body": {"q": "See {{messages}}"}}, "within a text"),
        ({"body": {**BODY, "model": "${MODEL}"}}, "only in `headers`"),
        ({"body": '{"q": "{{prompt}}"}'}, "needs a mapping"),
        ({"method": "GET"}, "does not send"),
        ({"headers": {"X-Api-Key": "hunter"}}, "never its value"),
        ({"headers": {"A": "$HOME"}}, "not plain text"),
        ({"headers": {"A": "b\r\nC: d"}}, "does not allow"),
        ({"http": "http://127.0.0.1/?api_key=hunter"}, "never its value"),
        ({"http": "http://{{prompt}}/"}, "needs a URL"),
        ({"http": "http://me:hunter@127.0.0.1/"}, "needs a URL"),
    ],
)
def test_faulty_settings(settings, cause):
    with pytest.raises(EvalgitError, match=cause) as caught:
        parse_config(
            "c.yaml", config(subject={"http": "http://127.0.0.1", "body": BODY} | settings)
        )
    assert "hunter" not in str(caught.value)


def test_a_run_is_bound_to_the_tree_on_trust_and_never_to_the_key(project):
    with ModelServer("http", lambda r: Reply({"text": r.body["q"]})) as server:
        subject = {"http": server.url, "body": BODY, "headers": SIGNED, "response": "text"}
        project.write("app.py", "one")
        project.write("Eval/config.yaml", config(subject=subject))
        project.cases(case("one", prompt="yes"))
        project.commit()
        said = project.evalgit("doctor", code=None).text
        assert "no key is set in $APP_PASS" in said and "taken on trust" in said
        assert "taken on trust" in project.evalgit("run", env={"APP_PASS": KEY}).text
    assert project.states() == {"one": "passed"}
    project.write("app.py", "two")
    assert project.states() == {"one": "stale"}
