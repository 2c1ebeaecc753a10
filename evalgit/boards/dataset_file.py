"""Writing dataset.yaml."""

import os
from typing import Any

import msgspec
import yaml

from evalgit.boards.folder import Board, read_file
from evalgit.cases.board import DATASET_FILE, Sample
from evalgit.cases.document import MOST_BYTES, Document
from evalgit.errors import EvalgitError
from evalgit.files import locked, write_atomically


def save_samples(board: Board, samples: list[Sample]) -> list[str]:
    """Replace these entries, in the order of the challenges, and give the ids that were dropped.

    An entry is dropped only if evalgit made it and its challenge is gone.
    """
    path = board.path(DATASET_FILE)
    order = {challenge.id: number for number, challenge in enumerate(board.challenges)}
    with locked(board.folder):  # Another role may be running.
        old = _entries(path)
        gone = [id for id, entry in old.items() if id not in order and entry.get("digest")]
        new = old | {sample.challenge.id: _entry(sample) for sample in samples}
        for id in gone:
            del new[id]
        if new != old:
            ids = sorted(new, key=lambda id: order.get(id, len(order)))
            write_atomically(path, _render(path, [new[id] for id in ids]))
    return gone


def _entries(path: str) -> dict[str, dict[str, Any]]:
    data = read_file(path, Document).data if os.path.exists(path) else None
    return {entry["id"]: entry for entry in (data or {}).get("dataset") or () if entry}


def _entry(sample: Sample) -> dict[str, Any]:
    answer = {"output": sample.output, "digest": sample.digest, "spread": sample.spread}
    return {**msgspec.to_builtins(sample.challenge), **answer}


def _render(path: str, entries: list[dict[str, Any]]) -> bytes:
    text = yaml.dump(
        {"dataset": entries},
        Dumper=yaml.CSafeDumper,
        sort_keys=False,
        allow_unicode=True,
        width=100,
    )
    if len(data := text.encode()) > MOST_BYTES:
        raise EvalgitError(
            f"{path} would pass the limit of {MOST_BYTES >> 20} MiB; lower `epochs` or split the "
            "board. The answers are cached"
        )
    return data
