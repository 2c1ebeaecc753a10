"""Writing dataset.yaml."""

import os
from typing import Any

import msgspec
import yaml
from yaml.representer import SafeRepresenter

from evalgit.base.errors import EvalgitError
from evalgit.base.files import locked, write_or_rescue
from evalgit.boards.folder import Board, read_file
from evalgit.suite.boards.records import DATASET_FILE, Sample
from evalgit.yamlio.document import MOST_BYTES, Document


def save_samples(board: Board, samples: list[Sample]) -> list[str]:
    """Replace these entries, in the order of the challenges, and give the ids that were dropped.

    An entry is dropped only if evalgit made it and its challenge is gone.
    """
    path = board.path(DATASET_FILE)
    order = {challenge.id: number for number, challenge in enumerate(board.challenges)}
    with locked(board.folder):  # Another role may be running.
        old = _entries(path)
        gone = [id for id, entry in old.items() if id not in order and _field(entry, "digest")]
        new = old | {sample.challenge.id: _entry(sample) for sample in samples}
        for id in gone:
            del new[id]
        if samples or gone:
            ids = sorted(new, key=lambda id: order.get(id, len(order)))
            write_or_rescue(path, _render(path, [new[id] for id in ids]))
    return gone


def _entries(path: str) -> dict[str, Any]:
    """As nodes, so that another tool's keys and types pass through unchanged."""
    text = read_file(path, Document).text if os.path.exists(path) else ""
    root = yaml.compose(text, Loader=yaml.CSafeLoader)
    entries = _field(root, "dataset") or ()
    return {id: entry for entry in entries if (id := _field(entry, "id"))}


def _field(node: Any, name: str) -> Any:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((value.value for key, value in pairs if key.value == name), None)


def _entry(sample: Sample) -> Any:
    answer = {"output": sample.output, "digest": sample.digest, "spread": sample.spread}
    answer |= {"used": sample.used} if sample.used else {}
    return _node({**msgspec.to_builtins(sample.challenge), **answer, "checksum": sample.checksum})


def _node(data: object) -> Any:
    return SafeRepresenter(default_flow_style=False, sort_keys=False).represent_data(data)


def _render(path: str, entries: list[Any]) -> bytes:
    root = _node({"dataset": []})
    _field(root, "dataset").extend(entries)
    text: str = yaml.serialize(root, Dumper=yaml.CSafeDumper, allow_unicode=True, width=100)
    if len(data := text.encode()) > MOST_BYTES:
        raise EvalgitError(
            f"{path} would pass the limit of {MOST_BYTES >> 20} MiB; lower `epochs` or split the "
            "board. The answers are cached"
        )
    return data
