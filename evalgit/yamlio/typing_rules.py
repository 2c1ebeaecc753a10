"""From YAML's text to typed records, as far as the schema types it."""

import math
import re
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Struct

from evalgit.base.terminal import excerpt, suggestion

Place = tuple[str | int, ...]
_Reader = Callable[[Any], Any]
R = TypeVar("R", bound=Struct)

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# These keys hold paths or patterns, and matching one takes more than linear time in its length.
_PATTERN_KEYS = frozenset(
    {
        "inputs",
        "corpus",
        "affected_by",
        "file",
        "system",
        "tools",
        "plugins",
        "folder",
        "unchanged",
        "changed",
    }
)
_LONGEST_PATTERN = 1000


class Mistyped(Exception):
    def __init__(self, message: str, *place: str | int, names_key: bool = False) -> None:
        self.message = message
        self.place: Place = place
        self._names_key = names_key

    def describe(self) -> str:
        keys = [step for step in self.place if isinstance(step, str)]
        return self.message if self._names_key or not keys else f"`{keys[-1]}` {self.message}"


def build(value: object, kind: type[R]) -> R:
    record: R = _reader(kind)(value)
    return record


def bare_scalar(text: str) -> Any:
    """Text without quotes, as JSON's type. `no`, `007`, `12:30` and dates stay text."""
    if (word := text.lower()) in ("true", "false", "null", "~"):
        return _BOOLEANS.get(word)
    if re.fullmatch(r"[-+]?(?:0|[1-9][0-9]{0,18})", text) and abs(int(text)) < 1 << 63:
        return int(text)
    is_number = re.fullmatch(
        r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?", word
    )
    return float(text) if is_number and math.isfinite(float(text)) else text


@cache
def _reader(kind: Any) -> _Reader:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is str:
        return _text
    if kind is Any:
        return lambda value: value
    if kind is bool:
        return _boolean
    if kind in (int, float) or origin is Annotated:
        return _number_reader(kind)
    if origin is Literal:
        return _choice_reader(arguments)
    if origin is list:
        return _list_reader(_reader(arguments[0]))
    if origin is dict:
        return _mapping_reader(_reader(arguments[1]))
    if origin in (Union, UnionType):
        first, *others = (_reader(option) for option in arguments if option is not NoneType)
        if others and get_origin(arguments[1]) is Literal:
            return _or_word(first, get_args(arguments[1]))
        if others:  # Text, or a mapping.
            return lambda value: (others[0] if isinstance(value, dict) else first)(value)
        return first
    return _record_reader(kind)


def _text(value: Any) -> str:
    if type(value) is not str:
        if value is None:
            raise Mistyped("is empty")
        cause = '": " or starts with {' if isinstance(value, dict) else "a leading ["
        shape = "mapping" if isinstance(value, dict) else "list"
        raise Mistyped(f"must be text, not a {shape}. Text that has {cause} needs quotes")
    return value


def _boolean(value: Any) -> bool:
    if (word := _text(value).lower()) not in _BOOLEANS:
        raise Mistyped(f"must be true or false, not `{excerpt(value)}`")
    return _BOOLEANS[word]


def _number_reader(kind: Any) -> _Reader:
    base, *bounds = get_args(kind) or (kind,)
    wanted = "a whole number" if base is int else "a number"
    for limits in bounds:
        named = {"at least": limits.ge, "above": limits.gt, "at most": limits.le}
        wanted += "".join(f", {name} {at:g}" for name, at in named.items() if at is not None)
    # 120 and 120.0 differ as JSON, so a time-out is stamped as it was typed.
    keeps_whole = any(limits.gt is not None for limits in bounds)

    def read(value: Any) -> Any:
        try:
            number = msgspec.convert(base(_text(value)), kind)
        except (ValueError, msgspec.ValidationError):
            raise Mistyped(f"must be {wanted}; it is `{excerpt(value)}`") from None
        return int(number) if keeps_whole and value.isdigit() else number

    return read


def _choice_reader(choices: tuple[str, ...]) -> _Reader:
    def read(value: Any) -> str:
        if (word := _text(value).lower().replace("-", "_")) not in choices:
            hint = suggestion(word, choices)
            raise Mistyped(f"cannot be `{excerpt(value)}`; it takes {', '.join(choices)}.{hint}")
        return word

    return read


def _or_word(read_other: _Reader, words: tuple[str, ...]) -> _Reader:
    def read(value: Any) -> Any:
        if type(value) is str and (word := value.lower()) in words:
            return word
        try:
            return read_other(value)
        except Mistyped as fault:
            if fault.place:
                raise
            raise Mistyped(f"{fault.message}. It also takes `{'` or `'.join(words)}`") from None

    return read


def _list_reader(read_item: _Reader) -> _Reader:
    def read(value: Any) -> list[Any]:
        if type(value) is not list:
            return [read_item(value)]
        items = []
        for number, item in enumerate(value):
            try:
                items.append(read_item(item))
            except Mistyped as fault:
                fault.place = (number, *fault.place)
                raise
        return items

    return read


def _pattern_reader(read_field: _Reader) -> _Reader:
    def read(value: Any) -> Any:
        found = read_field(value)
        for text in [found] if type(found) is str else found:
            if len(text) > _LONGEST_PATTERN:
                limit = f"{_LONGEST_PATTERN:,} characters for a path or pattern"
                raise Mistyped(f"is over the limit of {limit}: `{excerpt(text, 40)}`")
        return found

    return read


def _mapping_reader(read_value: _Reader) -> _Reader:
    def read(value: Any) -> dict[str, Any]:
        values = {}
        for key, item in _mapping(value).items():
            try:
                values[key] = read_value(item)
            except Mistyped as fault:
                fault.place = (key, *fault.place)
                raise
        return values

    return read


def _record_reader(kind: type[Struct]) -> _Reader:
    names = kind.__struct_fields__
    required = names[: len(names) - len(kind.__struct_defaults__)]
    types = get_type_hints(kind, include_extras=True)
    readers: dict[str, _Reader] = {}

    def read(value: Any) -> Struct:
        fields = {}
        for key, item in _mapping(value).items():
            if key not in readers:
                if key not in names:
                    raise Mistyped(_unknown_key(key, kind), key, names_key=True)
                reader = _reader(types[key])
                readers[key] = _pattern_reader(reader) if key in _PATTERN_KEYS else reader
            try:
                if item is not None:
                    fields[key] = readers[key](item)
                elif key in getattr(kind, "never_blank", ()):
                    raise Mistyped("is empty; fill it or remove it. Quote text that starts with #")
            except Mistyped as fault:
                fault.place = (key, *fault.place)
                raise
        for key in required:
            if key not in fields:
                raise Mistyped(f"this {kind.__name__.lower()} has no `{key}`", names_key=True)
        return kind(**fields)

    return read


def _mapping(value: Any) -> dict[str, Any]:
    if type(value) is not dict:
        found = "a list" if isinstance(value, list) else f"`{excerpt(value or '')}`"
        raise Mistyped(f"must hold `key: value` lines, not {found}")
    return value


def _unknown_key(key: str, kind: type[Struct]) -> str:
    names = kind.__struct_fields__
    for name in names:
        for inner in get_args(get_type_hints(kind)[name]):
            if key in getattr(inner, "__struct_fields__", ()):
                return f"unknown key `{key}`. Did you mean to indent it under `{name}:`?"
    if " " in key and "tool" in names:
        return f'unknown key `{excerpt(key)}`. Text that has ": " needs quotes'
    longer = [f"`{name}`" for name in names if name.endswith(f"_{key}")]
    hint = f" Did you mean {' or '.join(longer)}?" if longer else suggestion(key, names)
    return f"unknown key `{excerpt(key)}`.{hint or ' The keys here: ' + ', '.join(names) + '.'}"
