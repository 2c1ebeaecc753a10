"""The three APIs, asked directly."""

import itertools
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.base.errors import TrialError, UnavailableError
from evalgit.base.notices import notices_to
from evalgit.base.processes import Processes, Stopped
from evalgit.evidence.answers import Usage
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.responders import providers
from evalgit.responders.base import Question
from evalgit.responders.providers import transport
from evalgit.responders.providers.retries import ATTEMPTS, asked_wait
from evalgit.suite.config import Responder
from tests.support.model_apis import AT_ONCE, MODEL, PROVIDERS, ModelServer, Reply
from tests.support.subjects import wait_until

http_only = pytest.mark.parametrize("provider", ["openai", "anthropic"])
openai_only = pytest.mark.parametrize("provider", ["openai"])
bedrock_only = pytest.mark.parametrize("provider", ["bedrock"])
every_api = pytest.mark.parametrize("provider", PROVIDERS)


@pytest.fixture
def notices():
    heard = []
    with notices_to(heard.append):
        yield heard


@pytest.fixture
def processes():
    children = Processes()
    yield children
    children.stop()


@pytest.fixture
def serve(provider):
    with ExitStack() as stack:
        yield lambda *script, **more: stack.enter_context(ModelServer(provider, *script, **more))


@pytest.fixture
def model(project, processes):
    def connect(server, **settings):
        snapshot = Snapshot.of_worktree(Repository(str(project.root)))
        chat = providers.connect(Responder(**server.settings(**settings)), snapshot, processes)
        return lambda *turns, timeout=None: chat.answer(Question(list(turns or ["hi"]), timeout))

    return connect


def refusal(kind, ask, *turns, **options):
    """The message of an error that ends one trial, or all of them."""
    with pytest.raises(TrialError) as caught:
        ask(*turns, **options)
    assert (caught.type is UnavailableError) == (kind is UnavailableError), caught.value
    return str(caught.value)


@every_api
def test_a_conversation_is_sent_as_messages(serve, model, project, provider):
    project.write("real.md", "\ufeffBe kind.\r\nBe brief.".encode())
    (project.root / "system.md").symlink_to("real.md")
    server = serve(lambda request: f"About {request.prompt}")
    answer = model(server, system="system.md", temperature=0, max_tokens=50)("é", "b")
    assert (answer.earlier, answer.response, answer.trajectory) == (("About é",), "About b", None)
    assert answer.usage == Usage(22, 14)
    assert answer.model == (MODEL if provider == "bedrock" else f"{MODEL}-0101")
    first, last = server.requests
    turns = [("user", "é"), ("assistant", "About é"), ("user", "b")]
    assert last.messages == [("system", "Be kind.\nBe brief."), *turns]
    assert last.temperature == 0
    assert (last.body.get("max_tokens") or last.body["inferenceConfig"]["maxTokens"]) == 50
    assert first.port == last.port
    credential = last.headers.get("x-api-key") or last.headers["authorization"]
    assert credential.startswith(("dummy", "Bearer dummy", "AWS4-HMAC-SHA256 Credential=dummy/"))


@every_api
def test_any_text_goes_there_and_back(serve, model):
    ask = model(serve(lambda request: request.prompt))

    @given(st.text(min_size=1))
    def check(text):
        assert ask(text).response == text

    check()


@openai_only
def test_a_system_file_that_git_would_not_commit_is_not_read(serve, model, project):
    project.write(".gitignore", "system.md\n")
    project.write("system.md", "Be kind.")
    project.write("latin.md", b"caf\xe9")
    assert "system.md" in refusal(UnavailableError, model, serve(), system="system.md")
    assert "latin.md:1" in refusal(UnavailableError, model, serve(), system="latin.md")


@every_api
def test_an_unusable_reply_is_an_error_for_that_prompt_alone(serve, model, provider):
    limit, refused = {
        "openai": ("length", "content_filter"),
        "anthropic": ("max_tokens", "refusal"),
        "bedrock": ("max_tokens", "guardrail_intervened"),
    }[provider]
    long = "word " * 9000
    replies = {
        "cut": (lambda r: r.answer("yes", stop=limit), "`max_tokens`"),
        "refused": (lambda r: r.answer("yes", stop=refused), refused),
        "null": (lambda r: r.answer(None), "no text"),
        "empty": (lambda r: Reply({}), "not a model's answer"),
        "list": (lambda r: Reply([1]), "not a model's answer"),
        "html": (lambda r: Reply(b"<html>\xff"), "not a model's answer"),
        "endless": (lambda r: Reply(itertools.repeat(b" " * 65536)), "16 MiB"),
        "bad": (lambda r: r.error(400, "Too long."), "Too long."),
        long: (lambda r: r.answer("yes", tokens=(4096, 1)), "truncated the prompt"),
        f"{long}fits": (lambda r: r.answer("yes", tokens=(9001, 1)), None),
    }
    server = serve(lambda request: replies[request.prompt][0](request))
    ask = model(server)
    for prompt, (_, cause) in replies.items():
        if cause:
            assert cause in refusal(TrialError, ask, prompt)
    assert ask(f"{long}fits").response == "yes"
    assert len(server.requests) == len(replies)


@openai_only
def test_a_refusal_beside_the_content(serve, model):
    choice = {"message": {"content": "", "refusal": "I will not."}, "finish_reason": "stop"}
    ask = model(serve(lambda _: Reply({"choices": [choice]})))
    assert "I will not." in refusal(TrialError, ask)


@pytest.mark.parametrize(
    ("provider", "status", "message", "code", "cause"),
    [
        *((name, 401, "Wrong key dummy", "", "not authorised") for name in PROVIDERS[1:]),
        *((name, 403, "No access.", "", "No access.") for name in PROVIDERS),
        *((name, 404, "No model.", "", "check `model`") for name in PROVIDERS),
        ("openai", 429, "See your plan.", "insufficient_quota", "$OPENAI_API_KEY"),
        ("anthropic", 400, "Your credit balance is too low.", "", "credit is used up"),
        ("anthropic", 402, "Unpaid.", "billing_error", "Unpaid."),
        ("bedrock", 400, "The provided model identifier is invalid.", "", "no such model"),
        ("bedrock", 400, "m with on-demand throughput isn’t supported", "", "inference profile"),
        ("bedrock", 400, "`temperature` is deprecated for this model.", "", "remove it"),
    ],
)
def test_a_lasting_fault_is_not_asked_about_twice(serve, model, status, message, code, cause):
    server = serve(lambda request: request.error(status, message, code=code))
    ask = model(server, temperature=0.5)
    assert cause in refusal(UnavailableError, ask)
    assert cause in refusal(UnavailableError, ask)
    assert len(server.requests) == 1


@every_api
def test_no_error_shows_a_key(serve, model, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AWS_SESSION_TOKEN"):
        monkeypatch.setenv(name, "opensesame")
    for status in (400, 401, 403, 404, 503):
        server = serve(lambda r, s=status: r.error(s, "Got opensesame.", headers=AT_ONCE))
        with pytest.raises(TrialError) as caught:
            model(server)()
        assert str(status) in str(caught.value) and "sesame" not in str(caught.value)


@every_api
def test_a_redirect_is_not_followed(serve, model):
    elsewhere = serve()
    server = serve(lambda request: Reply(b"", 307, {"Location": elsewhere.url + request.path}))
    assert "redirect" in refusal(UnavailableError, model(server))
    assert not elsewhere.requests


@every_api
def test_passing_faults_are_retried(serve, model):
    statuses = [429, 529, 0]

    def script(request):
        return request.error(statuses.pop(), headers=AT_ONCE) if statuses else "yes"

    server = serve(script)
    assert model(server)().response == "yes"
    assert len(server.requests) == 4


@openai_only
def test_one_429_among_other_faults_does_not_end_the_run(serve, model):
    statuses = [429] + [503] * (ATTEMPTS - 1)
    ask = model(serve(lambda request: request.error(statuses.pop(), headers=AT_ONCE)))
    assert f"after {ATTEMPTS} attempts" in refusal(TrialError, ask)


@every_api
def test_a_wait_past_the_limit_is_refused(serve, model):
    server = serve(lambda request: request.error(429, headers={"Retry-After": "3600"}))
    assert "3,600 s" in refusal(UnavailableError, model(server))
    assert len(server.requests) == 1


@openai_only
def test_waiting_is_said_once_and_ends_with_the_run(serve, model, processes, monkeypatch, notices):
    waits, wait = [], processes.stopping.wait
    monkeypatch.setattr(processes.stopping, "wait", lambda s: waits.append(s) or wait(600))
    server = serve(lambda request: request.error(429, headers={"Retry-After": "50"}))
    ask = model(server)
    with ThreadPoolExecutor(16) as pool:
        calls = [pool.submit(copy_context().run, ask) for _ in range(16)]
        wait_until(lambda: len(waits) == 16)
        processes.stop()
    assert all(isinstance(call.exception(), Stopped) for call in calls)
    assert set(waits) == {50} and len(server.requests) == 16
    assert "\n".join(notices).count("retrying in 50.0 s") == 1


def test_the_wait_that_a_server_asks_for():
    assert asked_wait({"retry-after-ms": "1500", "retry-after": "9"}) == 1.5
    assert asked_wait({"retry-after-ms": "soon", "retry-after": "9"}) == 9
    assert 0 < asked_wait({"retry-after": formatdate(time.time() + 900, usegmt=True)}) <= 900
    for unusable in ("", "-1", "nan", "soon", formatdate(0, usegmt=True)):
        assert asked_wait({"retry-after": unusable}) is None


@given(st.text(), st.text())
def test_no_header_gives_a_negative_wait(milliseconds, seconds):
    assert (asked_wait({"retry-after-ms": milliseconds, "retry-after": seconds}) or 0) >= 0


@every_api
def test_a_server_that_is_down(serve, model, processes, monkeypatch):
    monkeypatch.setattr(processes.stopping, "wait", lambda _: None)
    with serve() as server:
        ask = model(server)
    assert f"cannot reach {server.host}" in refusal(UnavailableError, ask)


@every_api
def test_a_silent_or_dripping_server_times_out(serve, model):
    over = threading.Event()

    def drip():
        while not over.wait(0.02):
            yield b" "

    server = serve(lambda r: Reply(drip()) if r.prompt == "drip" else over.wait() and "late")
    for prompt in ("drip", "silence"):
        assert "timed out after 0.3 s" in refusal(TrialError, model(server), prompt, timeout=0.3)
    over.set()
    wait_until(lambda: len(server.requests) == 2)


@openai_only
def test_the_newer_name_for_the_token_limit(serve, model):
    def script(request):
        old = "max_tokens" in request.body
        return request.error(400, "Use 'max_completion_tokens' instead.") if old else "yes"

    server = serve(script)
    assert model(server, max_tokens=9)("a", "b").response == "yes"
    assert [each.body.get("max_completion_tokens") for each in server.requests] == [None, 9, 9]


@http_only
def test_a_local_server_needs_no_key(serve, model, monkeypatch, provider):
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    server = serve()
    assert model(server)().response == "yes"
    assert not {"authorization", "x-api-key"} & server.requests[0].headers.keys()


@every_api
def test_a_certificate_is_checked(serve, model, monkeypatch, tmp_path, provider):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    argv = [*request.split(), *names.split(), "-out", certificate, "-keyout", key]
    subprocess.run(argv, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = serve(tls=tls)
    assert "not trusted" in refusal(UnavailableError, model(server))
    variable = {"bedrock": "AWS_CA_BUNDLE", "openai": "SSL_CERT_FILE"}
    monkeypatch.setenv(variable.get(provider, "REQUESTS_CA_BUNDLE"), str(certificate))
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "token")
    assert model(server)().response == "yes"
    if provider == "bedrock":
        assert server.requests[0].headers["authorization"] == "Bearer token"


@openai_only
def test_proxies(serve, model, monkeypatch):
    server, proxy = serve(), serve()
    proxy.url = server.url
    monkeypatch.setenv("HTTP_PROXY", f"http://me:p%40ss@{proxy.host}")
    model(server)("local")
    monkeypatch.setattr(transport, "is_local", lambda _: False)
    model(server)("remote")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    model(server)("exempt")
    assert (server.prompts, proxy.prompts) == (["local", "exempt"], ["remote"])
    assert proxy.requests[0].headers["proxy-authorization"] == "Basic bWU6cEBzcw=="


@bedrock_only
def test_aws_settings(serve, model, monkeypatch, notices):
    server, other = serve(), serve()
    assert "`region`" in refusal(UnavailableError, model, server, region=None)
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("AWS_ENDPOINT_URL", other.url)
    assert "not be bound" in refusal(UnavailableError, model, server, base_url=None)
    monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", other.url)
    model(server, region=None)("configured")
    model(server, base_url=None)("named")
    assert (server.prompts, other.prompts) == (["configured"], ["named"])
    assert "/eu-west-1/" in server.requests[0].headers["authorization"]
    assert "\n".join(notices).count(f"{other.host}, which is not AWS") == 1
    monkeypatch.setenv("AWS_PROFILE", "missing")
    assert "missing" in refusal(UnavailableError, model, server)


def test_who_pays(monkeypatch):
    def payer(provider, **settings):
        return providers.payer(Responder(provider=provider, model="m", **settings))

    assert payer("openai") == "the key in $OPENAI_API_KEY at api.openai.com"
    assert payer("bedrock", region="r") == "the AWS account of $AWS_ACCESS_KEY_ID at Bedrock in r"
    other = "https://models.invalid/v1?code=hidden"
    assert payer("openai", base_url=other) == "nobody, as no key is sent to models.invalid"
    assert "$GEMINI_API_KEY at" in payer("openai", base_url=other, api_key_env="GEMINI_API_KEY")
    for url in ("localhost:1", "http://[", "http://a:b", "https://me:hidden@models.invalid"):
        assert "`base_url`" in payer("openai", base_url=url)
        assert "hidden" not in payer("openai", base_url=url)
    monkeypatch.setenv("OPENAI_BASE_URL", other)
    assert "$OPENAI_BASE_URL" in payer("openai")
    assert payer("openai", base_url="http://localhost:1").endswith("at localhost:1")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hid\nden")
    assert "line break" in payer("anthropic") and "hid" not in payer("anthropic")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    assert "no key is set in $ANTHROPIC_API_KEY" in payer("anthropic")


@openai_only
@pytest.mark.parametrize("drips", [False, True])
def test_five_time_outs_in_a_row_end_all_calls(serve, model, drips):
    over = threading.Event()

    def drip():
        while not over.wait(0.02):
            yield b" "

    def script(request):
        if request.prompt == "quick":
            return "yes"
        return Reply(drip()) if drips else over.wait() and "late"

    server = serve(script)
    ask = model(server)
    for _ in range(2):  # An answer starts the count again.
        assert ask("quick").response == "yes"
        for _ in range(4):
            refusal(TrialError, ask, timeout=0.1)
    assert "timed out after 0.1 s" in refusal(UnavailableError, ask, timeout=0.1)
    refusal(UnavailableError, ask, "quick")
    over.set()
    assert server.prompts.count("quick") == 2
