"""Models behind an API. `status` imports this file, so the HTTP libraries load only on use."""

from evalgit.base.errors import UnavailableError
from evalgit.base.processes import Processes
from evalgit.git.snapshot import Snapshot
from evalgit.responders.base import Responds
from evalgit.responders.providers import access
from evalgit.suite.config import Responder


def connect(settings: Responder, snapshot: Snapshot, processes: Processes) -> Responds:
    from evalgit.responders.providers.chat import Api, Chat, read_system, read_tools

    api: Api
    system, tools = read_system(settings, snapshot), read_tools(settings, snapshot)
    if settings.provider == "bedrock":
        from evalgit.responders.providers.bedrock import Bedrock

        api = Bedrock(settings, tools)
    elif settings.provider == "anthropic":
        from evalgit.responders.providers.anthropic import Anthropic

        api = Anthropic(settings, tools)
    elif settings.api == "responses":
        from evalgit.responders.providers.responses import Responses

        api = Responses(settings, tools)
    else:
        from evalgit.responders.providers.openai import OpenAI

        api = OpenAI(settings, tools)
    return Chat(api, settings, system, tools, processes.stopping)


def payer(settings: Responder) -> str:
    """Who is billed, from the settings and the environment alone."""
    try:
        return access.payer(settings)
    except UnavailableError as error:
        return f"nobody, as {error}"
