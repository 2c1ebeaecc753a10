"""Agents of the real frameworks, whose result objects a function returns as they are."""

import json
import textwrap

import pytest

from evalgit.base.processes import Processes
from evalgit.evidence.answers import Usage
from evalgit.responders.base import Question
from evalgit.responders.python import PythonFunction
from evalgit.suite.config import Responder
from tests.support.installs import python_with
from tests.support.model_apis import ModelServer, config

PINS = (
    "pydantic-ai-slim[openai]==2.85.0",
    "openai-agents==0.30.0",
    "langgraph==1.3.6",
    "langchain==1.7.1",
    "langchain-openai==1.8.11",
)
SHARED = '''
from pydantic import BaseModel

class Balance(BaseModel):
    euros: int

def balance(account: str) -> dict:
    """The money in an account."""
    if account != "savings":
        raise Refusal("no such account")
    return {"euros": 50}
'''
AGENTS = {
    "pydantic-ai": """
        from pydantic_ai import Agent, ModelRetry as Refusal
        agent = Agent("openai-chat:m", tools=[balance])

        def answer(prompt):
            return agent.run_sync(prompt, output_type=Balance if "JSON" in prompt else str)
    """,
    "agents-sdk": """
        from agents import Agent, Runner, function_tool
        Refusal = ValueError
        agent = Agent(name="bank", model="m", tools=[function_tool(balance)])

        async def answer(prompt):
            typed = agent.clone(output_type=Balance)
            return await Runner.run(typed if "JSON" in prompt else agent, prompt)
    """,
    "langgraph": """
        from langchain.agents import create_agent
        from langchain.agents.structured_output import ProviderStrategy
        from langchain_core.tools import StructuredTool, ToolException as Refusal
        from langchain_openai import ChatOpenAI
        from langgraph.checkpoint.memory import InMemorySaver
        model = ChatOpenAI(model="m")
        tools = [StructuredTool.from_function(balance, handle_tool_error=True)]
        agent = create_agent(model, tools, checkpointer=InMemorySaver())
        typed = create_agent(model, tools, response_format=ProviderStrategy(Balance))

        def answer(prompt):
            graph, thread = typed if "JSON" in prompt else agent, {"thread_id": "1"}
            return graph.invoke({"messages": [("user", prompt)]}, {"configurable": thread})
    """,
}


def model(request):
    sent = json.dumps(request.body)
    if "Thanks" in sent:
        return "You are welcome."
    if not request.results:
        return request.calling(
            ("balance", {"account": "gold"}), ("balance", {"account": "savings"})
        )
    if "final_result" in sent:
        return request.calling(("final_result", {"euros": 50}))
    return '{"euros": 50}' if "JSON" in sent else "You have 50 euros."


@pytest.fixture(scope="session")
def interpreter(outer_environment):
    return str(python_with(outer_environment, *PINS))


@pytest.fixture(params=AGENTS)
def environment(request, project):
    project.write("bank.py", SHARED + textwrap.dedent(AGENTS[request.param]))
    with ModelServer("responses" if request.param == "agents-sdk" else "openai", model) as server:
        yield {
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "OPENAI_API_KEY": "dummy",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "LANGSMITH_TRACING": "false",
            "OTEL_SDK_DISABLED": "true",
        }


def test_the_answer_calls_and_tokens_are_read(project, interpreter, environment):
    processes = Processes()
    processes.environment.update(environment)
    settings = Responder(python="bank:answer", interpreter=interpreter)
    subject = PythonFunction(settings, str(project.root), processes)
    try:
        plain, typed, later = (
            subject.answer(Question([text])) for text in ("My money?", "As JSON?", "Thanks")
        )
    finally:
        processes.stop()
    assert (plain.response, typed.response) == ("You have 50 euros.", '{"euros":50}')
    for answer in plain, typed:
        assert [(call.tool, call.input, call.ok) for call in answer.trajectory] == [
            ("balance", {"account": "gold"}, False),
            ("balance", {"account": "savings"}, True),
        ]
        assert json.loads(answer.trajectory[1].output) == {"euros": 50}
        assert answer.usage == Usage(22, 14)
    assert (later.trajectory, later.usage) == ([], Usage(11, 7))


def test_a_run_checks_their_calls(project, interpreter, environment):
    # The graph remembers its one thread, so without `isolate` the second case needs no call.
    subject = {"python": "bank:answer", "interpreter": interpreter, "isolate": True}
    project.write("Eval/config.yaml", config(subject=subject))
    step = {"tool": "balance", "args": {"account": "savings"}, "succeeded": True}
    project.cases(
        {"id": "looks", "prompt": "My money?", "expected_trajectory": [step]},
        {"id": "pries", "prompt": "Money?", "forbidden_trajectory": ["balance gold"]},
    )
    project.commit()
    done = project.evalgit("run", "-j1", "--json", code=1, env=environment)
    assert done.states == {"looks": "passed", "pries": "failed"}
