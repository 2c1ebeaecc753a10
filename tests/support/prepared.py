"""Set-up steps that really run once, and whose files are written again for later tests."""

import os
import stat


class Prepared:
    """`prepared(project, step)` does `step(project)`, and returns the project.

    A step must depend only on the machine's files and environment, and change only files. Its
    result is used again only on a machine where all of those are the same.
    """

    def __init__(self):
        self._results = {}

    def __call__(self, project, step):
        folder = os.fsencode(project.machine.folder)
        before = _contents(folder)
        settings = repr((project.root, project.machine.env, project.machine.evalgit))
        # An index holds times and inodes, which are never the same.
        same = [each for each in before.items() if not each[0].endswith(b"/.git/index")]
        key = (step, settings.replace(str(project.machine.folder), ""), *same)
        if key in self._results:
            _write(folder, self._results[key])
            project.git("update-index", "--refresh")
            return project
        step(project)
        after = _contents(folder)
        changes = {path: entry for path, entry in after.items() if entry != before.get(path)}
        names_this_machine = any(folder in (data or b"") for _, data in changes.values())
        if before.keys() <= after.keys() and not names_this_machine:
            self._results[key] = changes
        return project


def _contents(top):
    """The mode and bytes of each entry, with every folder before what it holds."""
    found = {}
    pending = [top]
    while pending:
        for entry in sorted(os.scandir(pending.pop()), key=lambda entry: entry.name):
            if entry.name.endswith(b".sample"):  # Git's, which nothing reads.
                continue
            if entry.is_symlink():
                data = os.readlink(entry.path)
            elif entry.is_dir():
                data = None
                pending.append(entry.path)
            else:
                with open(entry.path, "rb", 0) as file:
                    data = file.read()
            found[entry.path[len(top) :]] = (entry.stat(follow_symlinks=False).st_mode, data)
    return found


def _write(top, changes):
    for name, (mode, data) in changes.items():
        path = top + name
        if data is None:
            os.makedirs(path, exist_ok=True)
        elif stat.S_ISLNK(mode):
            os.symlink(data, path)
            continue
        else:
            with open(path, "wb", 0) as file:
                file.write(data)
        os.chmod(path, stat.S_IMODE(mode))
