"""A script as the simple commands that it would run, in order. Nothing is executed."""

from collections.abc import Callable, Sequence

from tree_sitter import Node

from evalgit.base.shell import TooIntricate, parse, text_of
from evalgit.guard import messages
from evalgit.guard.failsafes import contained
from evalgit.guard.scope import UNKNOWN, Command, Scope
from evalgit.guard.words import assigned, expand, literal

_DEEPEST = 30
_MOST_PASSES = 20
_HEREDOC_PARTS = ("heredoc_start", "heredoc_body", "heredoc_end")


class Walker:
    def __init__(self, visit: Callable[[Command], str]) -> None:
        """`visit` checks a command and gives what is evident of its output."""
        self._visit = visit

    def script(self, text: str, scope: Scope) -> str:
        if scope.depth > _DEEPEST:
            raise messages.too_deep()
        try:
            tree = parse(text)
        except TooIntricate:
            raise messages.too_deep() from None
        return self._walk(tree, scope)

    def _walk(self, node: Node, scope: Scope, stdin: str = "", outer: Sequence[Node] = ()) -> str:
        """`outer` are redirects, which the grammar hangs on a whole list, not its last command."""
        with contained():
            return self._statement(node, scope, stdin, outer)
        return UNKNOWN

    def _statement(self, node: Node, scope: Scope, stdin: str, outer: Sequence[Node]) -> str:
        kind = node.type
        children = [child for child in node.named_children if child.type != "comment"]
        if kind == "command":
            return self._command(children, scope, stdin, outer)
        if kind == "redirected_statement":
            body = node.child_by_field_name("body")
            redirects = [*(child for child in children if child != body), *outer]
            if body is None:
                return self._command([], scope, stdin, redirects)
            return self._walk(body, scope, stdin, redirects)
        if kind == "pipeline":
            for child in children:
                last = child == children[-1]
                stdin = self._walk(child, scope.child(), stdin, outer if last else ())
            return stdin
        if kind in ("list", "negated_command"):
            *first, final = _flatten(node)
            output = "".join([self._walk(child, scope, stdin) for child in first])
            return output + self._walk(final, scope, stdin, outer)
        if outer:
            stdin += self._command([], scope, "", outer)
        if kind == "variable_assignment":
            self._assign(node, scope)
        elif kind == "unset_command":
            scope.variables.update(dict.fromkeys(expand(children, scope, self._substitute), ""))
        elif kind == "for_statement":
            self._loop(node, scope)
        else:
            inner = scope.child() if kind in ("subshell", "command_substitution") else scope
            return "".join([self._walk(child, inner, stdin) for child in children])
        return ""

    def _substitute(self, node: Node, scope: Scope) -> str:
        inner = scope.child()
        return "".join([self._walk(child, inner) for child in node.named_children])

    def _assign(self, node: Node, scope: Scope) -> None:
        value = node.child_by_field_name("value")
        text = assigned(value, scope, self._substitute) if value else ""
        name = text_of(node.children[0])
        if name in scope.variables and any(child.type == "+=" for child in node.children):
            text = scope.value(name) + (" " if value and value.type == "array" else "") + text
        scope.variables[name] = text

    def _loop(self, node: Node, scope: Scope) -> None:
        values = expand(node.children_by_field_name("value"), scope, self._substitute)
        # Only the outermost loops repeat, so that nesting cannot multiply the work.
        passes = _MOST_PASSES if scope.depth < 2 else 1
        for value in values[:passes] or [""]:
            inner = scope.child()
            inner.variables[text_of(node.named_children[0])] = value
            self._walk(node.named_children[-1], inner)

    def _command(self, parts: list[Node], scope: Scope, stdin: str, outer: Sequence[Node]) -> str:
        assignments = [part for part in parts if part.type == "variable_assignment"]
        command = Command([], scope.child() if assignments else scope, stdin)
        for assignment in assignments:
            self._assign(assignment, command.scope)
        words: list[Node] = []
        following: list[Node] = []
        for part in (*parts, *outer):
            if part.type.endswith("_redirect"):
                with contained():
                    self._redirect(part, command, words, following)
            elif part not in assignments:
                words.append(part)
        command.words = expand(words, scope, self._substitute)
        output = self._visit(command)
        for statement in following:
            output = self._walk(statement, scope, output)
        return output

    def _redirect(
        self, node: Node, command: Command, words: list[Node], following: list[Node]
    ) -> None:
        """The grammar puts the rest of the line, arguments and commands alike, in the redirect."""
        scope = command.scope
        parts = [part for part in node.named_children if part.type != "file_descriptor"]
        if node.type == "heredoc_redirect":
            arguments = node.children_by_field_name("argument")
            words += arguments
            is_quoted = not text_of(parts[0]).isidentifier()
            for part in parts:
                if part.type == "heredoc_body":
                    body = text_of(part) if is_quoted else literal(part, scope, self._substitute)
                    command.stdin = body
                elif part.type.endswith("_redirect"):
                    self._redirect(part, command, words, following)
                elif part.type not in _HEREDOC_PARTS and part not in arguments:
                    following.append(part)
            return
        words += parts[1:]
        operator = next(child.type for child in node.children if not child.is_named)
        if operator == "<<<" and parts:
            command.stdin = literal(parts[0], scope, self._substitute)
            return
        for target in expand(parts[:1], scope, self._substitute):
            if operator == "<":
                command.stdin = command.scope.read(target)
            elif ">" in operator and not (operator == ">&" and target.isdigit()):
                command.writes.append((target, ">>" in operator))


def _flatten(node: Node) -> list[Node]:
    """A long `a && b && c` nests to the left, deeper than recursion may go."""
    found: list[Node] = []
    while True:
        node, *rest = (child for child in node.named_children if child.type != "comment")
        found += reversed(rest)
        if node.type != "list":
            return [node, *reversed(found)]
