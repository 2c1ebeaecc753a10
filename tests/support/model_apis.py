"""Scriptable loopback servers for the Bedrock, OpenAI and Anthropic APIs.

    with ModelServer("openai", lambda request: "30 days") as server:
        project.write("Eval/config.yaml", config(subject=server.settings()))

A script takes a `Request` and gives text, or a `Reply` for anything else. As "responses" the
server speaks OpenAI's other API, and as "http" it takes any path, like an application.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

PROVIDERS = ("bedrock", "openai", "anthropic")
MODEL = "test-model:1"
AT_ONCE = {"retry-after-ms": "1"}

_ROUTES = {
    "bedrock": f"/model/{MODEL}/converse",
    "openai": "/v1/chat/completions",
    "anthropic": "/v1/messages",
    "responses": "/v1/responses",
}
_AWS_ERRORS = {
    400: "ValidationException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}


@dataclass
class Reply:
    """`body` is JSON, bytes, or an iterator of chunks. Status 0 drops the connection."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    provider: str
    path: str
    headers: dict
    body: dict
    port: int

    @property
    def messages(self):
        """(role, text) pairs, with the system prompt first, whatever the API."""
        system = self.body.get("system") or self.body.get("instructions")
        said = self.body.get("messages") or self.body["input"]
        opening = [("system", _text(system))] if system else []
        return opening + [(each["role"], _text(each["content"])) for each in said]

    @property
    def prompt(self):
        return self.messages[-1][1]

    @property
    def temperature(self):
        return self.body.get("inferenceConfig", self.body).get("temperature")

    @property
    def results(self):
        """(id, text) of each tool result, whatever the API."""
        found = []
        for item in self.body.get("messages") or self.body["input"]:
            if item.get("type") == "function_call_output":
                found.append((item["call_id"], item["output"]))
            elif item.get("role") == "tool":
                found.append((item["tool_call_id"], item["content"]))
            for block in item["content"] if isinstance(item.get("content"), list) else ():
                if result := block.get("toolResult"):
                    found.append((result["toolUseId"], _text(result["content"])))
                elif block.get("type") == "tool_result":
                    found.append((block["tool_use_id"], block["content"]))
        return found

    def calling(self, *calls):
        """A 200 that calls each (tool, arguments), after thinking that must be sent back."""
        reply = self.answer(None, stop="tool_calls" if self.provider == "openai" else "tool_use")
        body = reply.body
        for number, (name, arguments) in enumerate(calls, len(self.results)):
            id, text = f"c{number}", json.dumps(arguments)
            if self.provider == "openai":
                call = {"type": "function", "function": {"name": name, "arguments": text}}
                body["choices"][0]["message"].setdefault("tool_calls", []).append(call | {"id": id})
            elif self.provider == "responses":
                call = {"type": "function_call", "call_id": id, "name": name, "arguments": text}
                body["output"].append(call)
                body.update(status="completed", incomplete_details=None)
            elif self.provider == "anthropic":
                call = {"type": "tool_use", "id": id, "name": name, "input": arguments}
                body["content"].append(call)
            else:
                call = {"toolUse": {"toolUseId": id, "name": name, "input": arguments}}
                hidden = {"reasoningContent": {"redactedContent": "c2lnbmVk"}}
                body["output"]["message"]["content"] += hidden, call
        return reply

    def answer(self, text, *, stop=None, tokens=(11, 7)):
        """A 200 in this API's shape, with thinking before the text. `text` may be None."""
        read, written = tokens
        texts = [] if text is None else [text[:3], text[3:]]
        if self.provider == "openai":
            message = {"role": "assistant", "content": text, "refusal": None}
            body = {
                "id": "chatcmpl-1",
                "object": "chat.completion",
                "created": 1,
                "model": f"{self.body['model']}-0101",
                "choices": [{"index": 0, "message": message, "finish_reason": stop or "stop"}],
                "usage": {
                    "prompt_tokens": read,
                    "completion_tokens": written,
                    "total_tokens": read + written,
                },
            }
        elif self.provider == "responses":
            thinking = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "s"}
            parts = [{"type": "output_text", "text": part, "annotations": []} for part in texts]
            message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
            body = {
                "id": "resp_1",
                "model": f"{self.body['model']}-0101",
                "status": "incomplete" if stop else "completed",
                "incomplete_details": {"reason": stop} if stop else None,
                "output": [thinking, *([message | {"content": parts}] if parts else [])],
                "usage": {
                    "input_tokens": read,
                    "output_tokens": written,
                    "total_tokens": read + written,
                },
            }
        elif self.provider == "anthropic":
            thinking = {"type": "thinking", "thinking": "Hmm.", "signature": "s"}
            body = {
                "model": f"{self.body['model']}-0101",
                "content": [thinking, *({"type": "text", "text": part} for part in texts)],
                "stop_reason": stop or "end_turn",
                "usage": {"input_tokens": read, "output_tokens": written},
            }
        else:
            thinking = {"reasoningContent": {"reasoningText": {"text": "Hmm."}}}
            content = [thinking, *({"text": part} for part in texts)]
            body = {
                "output": {"message": {"role": "assistant", "content": content}},
                "stopReason": stop or "end_turn",
                "usage": {"inputTokens": read, "outputTokens": written},
            }
        return Reply(body)

    def error(self, status, message="It went wrong.", *, code="api_error", headers=None):
        headers = dict(headers or {})
        if self.provider == "bedrock":
            headers["x-amzn-ErrorType"] = _AWS_ERRORS.get(status, "InternalServerException")
            return Reply({"message": message}, status, headers)
        return Reply(
            {"type": "error", "error": {"type": code, "message": message}}, status, headers
        )


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, provider, script=lambda request: "yes", *, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.provider = provider
        self.script = script
        self.requests = []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def prompts(self):
        return [request.prompt for request in self.requests]

    def settings(self, **more):
        """A `subject` or `judge` that asks this server. None leaves a key out."""
        settings = {
            "provider": "openai" if self.provider == "responses" else self.provider,
            "api": "responses" if self.provider == "responses" else None,
            "model": MODEL,
            "base_url": self.url + "/v1" * (self.provider in ("openai", "responses")),
            "region": "us-east-1" if self.provider == "bedrock" else None,
            **more,
        }
        return {key: value for key, value in settings.items() if value is not None}


def config(**settings):
    """The bytes of an `Eval/config.yaml`."""
    return json.dumps(settings, indent=1).encode()


def verdicts(*passes):
    """What a judge says of that many assertions."""
    found = [{"id": n, "pass": ok, "explanation": "As shown."} for n, ok in enumerate(passes, 1)]
    return json.dumps({"verdicts": found})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # The client may hang up first.
            super().handle()

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(server.provider, self.path, headers, body, self.client_address[1])
        server.requests.append(request)
        if server.provider == "http" or (
            unquote(self.path).partition("?")[0].removeprefix(server.url)
            == _ROUTES[server.provider]
        ):
            reply = server.script(request)
        else:
            reply = request.error(404, "No such route or model.")
        self._send(request.answer(reply) if isinstance(reply, str) else reply)

    do_GET = do_POST

    def _send(self, reply):
        if not reply.status:
            self.close_connection = True
            return
        body = reply.body
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
        whole = isinstance(body, bytes)
        framing = {"Content-Length": len(body)} if whole else {"Transfer-Encoding": "chunked"}
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **framing, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if whole:
            self.wfile.write(body)
            return
        for chunk in body:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


def _text(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)
