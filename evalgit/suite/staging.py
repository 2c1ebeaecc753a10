"""What a subject and a case say of the sandbox, and the admission rules on that."""

import posixpath
from collections.abc import Iterator

from msgspec import Struct

from evalgit.base.terminal import excerpt, suggestion
from evalgit.git.snapshot import Snapshot
from evalgit.suite.agent_profiles import PROFILES
from evalgit.suite.config import Responder
from evalgit.suite.fields import Workspace
from evalgit.suite.loadables import loadables
from evalgit.suite.schema import Case


class Stage(Struct, frozen=True):
    """Trials with the same stage get the same sandbox."""

    agent: str
    commit: str | None = None
    folder: str | None = None
    is_tree: bool = True
    skills: tuple[str, ...] | None = None
    plugins: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # Only where they are laid over another workspace.
    dependencies: tuple[str, ...] | None = None  # None where neither names any.


def stage_of(subject: Responder, case: Case | None = None) -> Stage:
    """Each key of a case replaces its subject's."""
    own = case or subject
    workspace = own.workspace or subject.workspace or "tree"
    skills = subject.skills if own.skills is None else own.skills
    plugins = subject.plugins if own.plugins is None else own.plugins
    inputs = subject.inputs if own.inputs is None else own.inputs
    dependencies = subject.dependencies if own.dependencies is None else own.dependencies
    source = workspace if isinstance(workspace, Workspace) else Workspace()
    return Stage(
        subject.agent or "",
        source.commit and source.commit.lower(),
        source.folder and posixpath.normpath(source.folder),
        workspace == "tree",
        None if skills is None else tuple(sorted({name.lower() for name in skills})),
        tuple(dict.fromkeys(map(posixpath.normpath, plugins or ()))),
        () if workspace == "tree" else tuple(inputs or ()),
        None if dependencies is None else tuple(map(posixpath.normpath, dependencies)),
    )


def stage_faults(snapshot: Snapshot, stage: Stage) -> Iterator[str]:
    profile = PROFILES[stage.agent]
    if stage.folder and not _is_folder(snapshot, stage.folder):
        yield f"`workspace` names `{excerpt(stage.folder)}`, which is no folder of tracked files"
    if stage.plugins and not profile.plugin_marks:
        yield (
            f"evalgit cannot load `plugins` into {profile.title}; "
            f"link the plugin's skills into {profile.folders[-1]}/skills instead"
        )
        return
    for plugin in stage.plugins:
        marks = (posixpath.normpath(f"{plugin}/{mark}") for mark in profile.plugin_marks)
        if not _is_folder(snapshot, plugin):
            known = [
                path.removesuffix(profile.plugin_marks[0]).rstrip("/") or "."
                for path in snapshot.select([f"**/{profile.plugin_marks[0]}"])
            ]
            hint = suggestion(plugin, known)
            yield f"`plugins` names `{excerpt(plugin)}`, which is no folder of tracked files.{hint}"
            return
        if not any(snapshot.below(snapshot.trace(mark)[0] or mark) for mark in marks):
            yield f"`plugins` names `{excerpt(plugin)}`, which has no {profile.plugin_marks[0]}"
    if stage.skills:
        skills = loadables(snapshot, stage.agent, stage.plugins).of_skills
        names = {name for skill in skills for name in skill.names}
        for name in stage.skills:
            if name not in names:
                hint = suggestion(name, names) or " If a plugin has it, list that in `plugins`."
                yield f"`skills` names `{excerpt(name)}`, which {profile.title} lacks.{hint}"


def _is_folder(snapshot: Snapshot, path: str) -> bool:
    real, links = snapshot.trace(path)
    return real is not None and not links and bool(snapshot.below(real).keys() - {real})
