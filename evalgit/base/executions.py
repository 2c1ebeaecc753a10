"""What a shell line ran, and how each program ended, as far as its text and its own end prove."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from evalgit.base.command_lines import SHELLS, unquoted
from evalgit.base.options import Options
from evalgit.base.shell import TooIntricate, parse, text_of
from evalgit.base.wrappers import is_python, module_run, package_run, wrapped

_DEEPEST = 30
_JOINS = ("list", "pipeline", "redirected_statement")
_GROUPS = ("program", "subshell", "compound_statement")
# These may run their command many times or never, or not wait for it.
_LOOSE_WRAPPERS = ("xargs", "watch", "setsid", "flock")
# After one of these, the rest of the line may not run, or may not mean what it says.
_DERAILING = ("exit", "return", "logout", "exec", "trap", "alias", "eval", "hash", "kill")
# These say so when they fail.
_PREPARING = ("cd", "pushd", "source", ".", "echo", "true", "pwd", "set")
_COMPLAINT = re.compile(r"\b(?:cd|pushd|source):|No such file or directory|no such file")
_NODE_RUNNERS = ("npx", "npm", "pnpm")
_ONLY_TELLS = ("-V", "--version", "-h", "--help")
_INTERPRETERS = ("node", "ruby", "perl", "ssh", "su", "script", "parallel")


class Execution(NamedTuple):
    words: list[str]  # Empty for code that cannot be read, which may run anything that it names.
    is_sure: bool = False
    ok: bool | None = None


def executions(line: str, ok: bool | None, output: str = "") -> list[Execution]:
    """Each command that may have run. A wrapper and the command inside it are one each."""
    try:
        return _Script(output, 0).read(line, True, ok)
    except (TooIntricate, RecursionError):
        return [Execution([])]


class _Script:
    def __init__(self, output: str, depth: int) -> None:
        self._output, self._depth = output, depth
        self._found: list[Execution] = []
        self._ok: bool | None = None
        self._is_derailed = self._is_muddled = self._has_pipefail = False
        self._spilled: dict[int, list[Node]] = {}

    def read(self, text: str, is_sure: bool, ok: bool | None) -> list[Execution]:
        if self._depth > _DEEPEST:
            raise TooIntricate
        root = parse(text)
        self._ok = ok
        if root.has_error:
            self._found.append(Execution([]))
        self._node(root, is_sure and not root.has_error, ok)
        if self._is_muddled:
            return [each._replace(ok=None) for each in self._found]
        return self._found

    def _derail(self) -> None:
        self._is_derailed = self._is_muddled = True

    def _node(self, node: Node, is_sure: bool, ok: bool | None) -> None:
        """`ok` is how this node ended, if that is known."""
        is_sure = is_sure and not self._is_derailed
        ok = ok if is_sure else None
        if node.type == "command":
            self._command(node, is_sure, ok)
        elif node.type in _JOINS:
            self._chain(node, is_sure, ok)
        elif node.type in _GROUPS:
            parts = [each for each in node.named_children if each.type != "comment"]
            for part in parts:
                is_detached = part.next_sibling is not None and part.next_sibling.type == "&"
                self._node(part, is_sure, ok if part == parts[-1] and not is_detached else None)
        else:
            if node.type == "function_definition":
                self._derail()
            for child in node.named_children:
                self._node(child, is_sure and node.type == "negated_command", None)

    def _chain(self, node: Node, is_sure: bool, ok: bool | None) -> None:
        links: list[tuple[str, list[Node]]] = [("&&", [])]  # An operator, and a pipeline's stages.
        redirects = []
        for part in _flattened(node):
            if part.type in ("&&", "||"):
                links.append((part.type, []))
            elif part.type.endswith("_redirect"):
                redirects.append(part)
                if links[-1][1]:  # The grammar takes the words after a redirect for its own.
                    extra = part.children_by_field_name("destination")[1:]
                    extra += part.children_by_field_name("argument")
                    self._spilled.setdefault(links[-1][1][-1].id, []).extend(extra)
                if any(each.type in ("&&", "||", "pipeline") for each in part.children):
                    ok = None  # It also puts the rest of the line in a heredoc.
            elif part.is_named and part.type != "comment":
                links[-1][1].append(part)
        # From the right: success after `&&`, or failure after `||`, holds for both sides.
        ends: list[bool | None] = [None] * len(links)
        for at in reversed(range(len(links))):
            if at and ok is not (links[at][0] == "&&"):
                if all(way == "&&" and self._prepares(stages) for way, stages in links[:at]):
                    ends[at] = ok if links[at][0] == "&&" else None
                break
            ends[at] = ok
        is_reached = True
        for (operator, stages), end in zip(links, ends, strict=True):
            is_reached = is_reached and operator == "&&"
            is_negated = any(stage.type == "negated_command" for stage in stages)
            for stage in stages:
                is_last = stage == stages[-1]
                own = end if len(stages) == 1 else (end and (is_last or self._has_pipefail)) or None
                ran = is_sure and (is_reached or end is not None)
                self._node(stage, ran, None if is_negated else own)
            is_reached = is_reached and self._prepares(stages)
        for redirect in redirects:
            self._node(redirect, False, None)

    def _prepares(self, stages: list[Node]) -> bool:
        """Whether it is a step such as `cd`, which worked."""
        if len(stages) != 1 or _COMPLAINT.search(self._output):
            return False
        if name := stages[0].child_by_field_name("name") if stages[0].type == "command" else None:
            return text_of(name) in _PREPARING
        is_setting = stages[0].type in ("declaration_command", "variable_assignment")
        return is_setting and not re.search(r"\$\(|`", text_of(stages[0]))

    def _command(self, node: Node, is_sure: bool, ok: bool | None) -> None:
        parts = node.children_by_field_name("name") + node.children_by_field_name("argument")
        words = [unquoted(text_of(part)) for part in parts + self._spilled.get(node.id, [])]
        for child in node.named_children:
            self._node(child, False, None)
        self._program(words, is_sure, ok)
        self._follow_shell_state(words, is_sure, _is_in_main_shell(node))

    def _program(self, words: list[str], is_sure: bool, ok: bool | None) -> None:
        while words:
            name, arguments = os.path.basename(words[0]), words[1:]
            if not ok and self._was_not_found(name):
                is_sure, ok = False, None
            self._found.append(Execution(words, is_sure, ok))
            if name in _LOOSE_WRAPPERS:
                is_sure, ok = False, None
            if found := wrapped(name, arguments) or package_run(name, arguments):
                words, options = found
                takes_text = name in _NODE_RUNNERS and options.has("-c", "--call", "--shell-mode")
                if takes_text or name in ("xargs", "watch") or options.has("-S", "--split-string"):
                    self._found.append(Execution([]))
                if options.has(*_ONLY_TELLS) or "No projects matched the filters" in self._output:
                    is_sure, ok = False, None
                while words and re.match(r"\w+=", words[0]):
                    words = words[1:]
            elif is_python(name) and (target := module_run(arguments)):
                words = target[0]
                if {*_ONLY_TELLS} & {*arguments[: -len(words)]}:
                    return
            else:
                self._inner_code(name, arguments, is_sure, ok)
                return

    def _was_not_found(self, name: str) -> bool:
        signs = [f"{name}: command not found", f"{name}: not found", f"not found: {name}\n"]
        signs += [f"No module named {name}\n", f"Failed to spawn: `{name}`"]
        return any(sign in f"{self._output}\n" for sign in signs)

    def _follow_shell_state(self, words: list[str], is_sure: bool, is_main: bool) -> None:
        name, *arguments = words[words[:1] in (["builtin"], ["command"]) :] or [""]
        ran_to_its_end = self._ok and is_main  # Whatever this does on a failure, there was none.
        if name == "set":
            flags = "".join(word[1:] for word in arguments if word.startswith("-"))
            if "pipefail" in arguments:
                self._has_pipefail = is_sure and is_main and "+" not in "".join(arguments)
            may_stop = ("e" in flags or "errexit" in arguments) and not ran_to_its_end
            if may_stop or "n" in flags or "noexec" in arguments:
                self._derail()
        elif name in _DERAILING:
            is_failure = name == "exit" and re.fullmatch(r"[1-9]\d?", "".join(arguments))
            if not (is_failure and ran_to_its_end):
                self._derail()

    def _inner_code(self, name: str, arguments: list[str], is_sure: bool, ok: bool | None) -> None:
        inner = _Script(self._output, self._depth + 1)
        if name in SHELLS:
            options = Options(arguments, "-o -O --rcfile", leading=True)
            if options.has("-c") and options.operands:
                flags = " ".join(f"{flag} {value}" for flag, value in options.given)
                self._found += inner.read(f"set {flags}\n{options.operands[0]}", is_sure, ok)
            elif options.has("-s") or options.operands in ([], ["-"]):
                self._found.append(Execution([]))
            elif not options.has("-n"):
                self._found.append(Execution(options.operands, is_sure, ok))
        elif name == "eval":
            self._found += inner.read(" ".join(arguments), False, None)
        elif name == "find":
            for at, word in enumerate(arguments, 1):
                if word in ("-exec", "-execdir", "-ok", "-okdir"):
                    self._program(arguments[at:], False, None)
        elif is_python(name) or name in _INTERPRETERS:
            self._found.append(Execution([]))


def _is_in_main_shell(node: Node) -> bool:
    while node.parent and node.parent.type in ("program", "list", "compound_statement"):
        if node.next_sibling and node.next_sibling.type == "&":
            return False
        node = node.parent
    return node.parent is None


def _flattened(node: Node) -> Iterator[Node]:
    """The grammar nests `a && b 2>&1 | c` wrongly, so only the order of the parts is used."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type in _JOINS:
            pending += reversed(node.children)
        else:
            yield node
