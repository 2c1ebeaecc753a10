"""Trees held in memory, for tables of tests that would be too slow with a git process each."""

import json
import os
from hashlib import sha1

import msgspec

from evalgit.evidence.assessment import Assessment
from evalgit.git.cache import Cache
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.schema import Case
from evalgit.suite.stamps import STAMP_KEY, stamp


class _Unsaved(Cache):
    def save(self):
        pass


class Objects(Repository):
    """Stands in for a repository. Private files are read from the current folder."""

    is_bare = False
    folder = ""

    def __init__(self):
        self.root = self.top = self.main_top = os.getcwd()
        self.git_dir = self.common_dir = os.path.join(self.root, "no-git")
        self.cache = _Unsaved(os.path.join(self.root, "no-cache"))
        self._views = {"": self}
        self._blobs = {}

    def on_close(self, name, finish):
        pass

    def store(self, content):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        data = content.encode() if isinstance(content, str) else content
        name = sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
        self._blobs[name] = data
        return f"100644 {name}"

    def read_objects(self, ids, _names=None):
        return ((name, self._blobs[name]) for name in ids)


def snapshot(files, repo=None):
    """A commit of these files: text, bytes, data to write as JSON, or None to leave one out."""
    repo = repo or Objects()
    tree = Snapshot.of_commit(repo, "0" * 40)
    tree._tree._prefixes.add("")
    tree._tree._add({path: repo.store(held) for path, held in files.items() if held is not None})
    return tree


def stamped(fields):
    return {STAMP_KEY: stamp(msgspec.convert(fields, Case)), **fields}


def assess(cases, files=(), config=None, repo=None, **options):
    """Cases are stamped, unless they bring a stamp of their own."""
    own = {layout.GOLDEN_SET: {"cases": list(map(stamped, cases))}, layout.CONFIG: config}
    return Assessment(snapshot(own | dict(files), repo), **options)
