"""Tools, params, headers and earlier messages, at each API."""

import json
from contextlib import ExitStack

import pytest

from evalgit.base.errors import TrialError, UnavailableError
from evalgit.base.processes import Processes
from evalgit.evidence.answers import ToolCall, Usage
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.responders import providers
from evalgit.responders.base import Question
from evalgit.suite.config import MOST_TOOL_ROUNDS, parse_config
from evalgit.suite.fields import Message
from tests.support.model_apis import PROVIDERS, ModelServer, config

every_api = pytest.mark.parametrize("api", [*PROVIDERS, "responses"])
SCHEMA = {"type": "object", "properties": {"id": {"enum": [7, "7", "no"]}}}
TOOLS = """
- name: lookup
  description: Finds an order.
  parameters: {type: object, properties: {id: {enum: [7, "7", no]}}}
  result: {days: 30}
- {type: function, function: {name: refund}}
"""


@pytest.fixture
def connect(project):
    def serve(api, script, tools=TOOLS, **settings):
        project.write("tools.yaml", tools)
        server = stack.enter_context(ModelServer(api, script))
        written = config(subject=server.settings(tools="tools.yaml", **settings))
        snapshot = Snapshot.of_worktree(Repository(str(project.root)))
        chat = providers.connect(parse_config("c.yaml", written).subject, snapshot, Processes())
        return server, lambda *turns, **more: chat.answer(Question([*turns] or ["hi"], **more))

    with ExitStack() as stack:
        yield serve


@every_api
def test_calls_get_their_canned_results_and_are_the_trajectory(connect, api):
    server, ask = connect(
        api, lambda r: "30 days" if r.results else r.calling(("lookup", {"id": 7}), ("rm", {}))
    )
    answer = ask()
    assert (answer.response, answer.usage) == ("30 days", Usage(22, 14))
    assert answer.trajectory == [
        ToolCall("lookup", {"id": 7}, output='{"days":30}', ok=True),
        ToolCall("rm", {}, unknown=True, output="There is no such tool.", ok=False),
    ]
    first, last = server.requests
    assert last.results == [("c0", '{"days":30}'), ("c1", "There is no such tool.")]
    named = {"name": "lookup", "description": "Finds an order."}
    assert (
        first.body.get("toolConfig", first.body)["tools"][0]
        == {
            "openai": {"type": "function", "function": {**named, "parameters": SCHEMA}},
            "responses": {"type": "function", **named, "parameters": SCHEMA, "strict": False},
            "anthropic": {**named, "input_schema": SCHEMA},
            "bedrock": {"toolSpec": {**named, "inputSchema": {"json": SCHEMA}}},
        }[api]
    )
    sent_back = {
        "openai": '"tool_calls"',
        "responses": '"encrypted_content": "s"',
        "anthropic": '"signature": "s"',
        "bedrock": '"redactedContent": "c2lnbmVk"',
    }
    assert sent_back[api] in json.dumps(last.body)


@every_api
def test_params_headers_and_earlier_messages_are_sent(connect, api, monkeypatch):
    monkeypatch.setenv("TEAM", "blue-team")
    key = "additionalModelRequestFields" if api == "bedrock" else "extra"
    params = {key: {"top_p": 0.5, "seed": 1, "user": "1", "on": False}}
    server, ask = connect(
        api,
        lambda r: r.error(400, "blue-team may not") if r.prompt == "bad" else "yes",
        params=params,
        headers={"X-Team": "of ${TEAM}"},
    )
    answer = ask("c", system="s", earlier=(Message("user", "a"), Message("assistant", "b")))
    assert (answer.response, answer.earlier, answer.trajectory) == ("yes", (), [])
    (sent,) = server.requests
    assert sent.messages == [("system", "s"), ("user", "a"), ("assistant", "b"), ("user", "c")]
    assert (sent.body[key], sent.headers["x-team"]) == (params[key], "of blue-team")
    with pytest.raises(TrialError, match=r"\[key\] may not"):
        ask("bad")


def test_params_add_to_bedrocks_own_mappings(connect):
    server, ask = connect(
        "bedrock", lambda r: "a", params={"toolConfig": {"toolChoice": {"any": {}}}}
    )
    ask()
    assert server.requests[0].body["toolConfig"].keys() == {"tools", "toolChoice"}


def test_a_call_with_no_result_ends_the_trial_but_no_earlier_turn(connect):
    server, ask = connect("openai", lambda r: r.calling(("refund", {"id": 7})))
    assert ask().trajectory == [ToolCall("refund", {"id": 7})] and len(server.requests) == 1
    with pytest.raises(TrialError, match="give that tool a `result`"):
        ask("a", "b")


def test_the_loop_is_bounded_and_a_cap_counts_all_of_it(connect):
    server, ask = connect("openai", lambda r: r.calling(("lookup", {})))
    with pytest.raises(TrialError, match="still calling tools") as caught:
        ask()
    settings = parse_config("c.yaml", config(subject=server.settings(tools="t.yaml"))).subject
    assert len(server.requests) == MOST_TOOL_ROUNDS == settings.calls_for(1)
    assert caught.value.usage.input_tokens == 11 * MOST_TOOL_ROUNDS


@pytest.mark.parametrize(
    ("stop", "cause"), [("max_output_tokens", "cut off"), ("content_filter", "did not finish")]
)
def test_an_incomplete_response_is_an_error(connect, stop, cause):
    server, ask = connect("responses", lambda r: r.answer("yes", stop=stop), max_tokens=20)
    with pytest.raises(TrialError, match=cause):
        ask()
    assert server.requests[0].body.items() >= {"max_output_tokens": 20, "store": False}.items()


@pytest.mark.parametrize(
    "tools", ["", "[]", "name: a", "- {name: a, reslt: 1}", "[{name: a}, {name: a}]", "- [", "- 1"]
)
def test_a_faulty_file_of_tools_is_named(connect, tools):
    with pytest.raises(UnavailableError, match=r"tools\.yaml"):
        connect("openai", None, tools)


def test_results_are_bound_to_the_file_of_tools(project):
    with ModelServer("openai", lambda r: r.calling(("refund", {}))) as server:
        project.write("Eval/tools.json", '\ufeff[\r\n\t{"name": "refund"}]'.encode())
        project.write("Eval/config.yaml", config(subject=server.settings(tools="Eval/tools.json")))
        project.cases({"id": "one", "prompt": "Refund me", "expected_trajectory": ["refund"]})
        project.commit()
        project.record()
    project.replace("Eval/tools.json", "refund", "repay")
    assert project.states() == {"one": "stale"}
