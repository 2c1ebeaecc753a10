"""The git hooks' checks, made beforehand for a shell that turns the hooks off."""

from collections.abc import Iterator
from contextlib import chdir

from evalgit.base.crash import explain
from evalgit.base.errors import EvalgitError
from evalgit.base.options import Options
from evalgit.base.terminal import warn
from evalgit.gate.hooks import pre_commit
from evalgit.gate.hooks.pre_push import check_pushes
from evalgit.gate.hooks.pushes import Push
from evalgit.git.repository import Repository
from evalgit.guard import messages
from evalgit.guard.scope import UNKNOWN, Scope

# After any other verb, the refs and the index may differ from what the guard can see now.
_READ_ONLY = frozenset({"status", "log", "diff", "show", "rev-parse", "remote", "push", "ls-files"})


def apply_hook(verb: str, options: Options, scope: Scope) -> None:
    if options.has("--dry-run", "-n", "--delete", "-d"):
        return
    is_settled = _READ_ONLY.issuperset(scope.git_verbs)
    try:
        if verb == "push":
            if not is_settled or UNKNOWN in "".join(options.operands):
                raise messages.push_alone()
            repo = Repository(scope.place.folder)
            branch = repo.ask("symbolic-ref", "-q", "--short", "HEAD") or "HEAD"
            remote = _remote(repo, options, branch)
            code = check_pushes(repo, list(_pushes(repo, options, remote, branch)), remote)
        elif is_settled and not options.operands and not options.has("-a", "--all"):
            with chdir(scope.place.folder):
                code = pre_commit.main([])
        else:
            return
    except messages.Denied:
        raise
    except Exception as error:  # The hook would have refused too.
        warn(f"evalgit: {explain(error)}", "red")
        code = 1
    if code:
        raise messages.refused_by_hook(["git", verb])


def _remote(repo: Repository, options: Options, branch: str) -> str:
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    remotes = options.operands[:1] or [repo.ask("config", key) or "" for key in keys]
    return next(filter(None, remotes), "origin")


def _pushes(repo: Repository, options: Options, remote: str, branch: str) -> Iterator[Push]:
    for refspec in _refspecs(repo, options, remote, branch):
        refspec = refspec.removeprefix("+")
        source, _, target = ("refs/heads/*" if refspec == ":" else refspec).partition(":")
        if "*" in source:
            start, _, end = source.partition("*")
            for ref in repo.text("for-each-ref", "--format=%(refname)").split():
                if ref.startswith(start) and ref.endswith(end):
                    middle = ref.removeprefix(start).removesuffix(end)
                    yield _push(repo, remote, ref, target.replace("*", middle))
        elif source and not source.startswith("^"):
            yield _push(repo, remote, source, target)


def _refspecs(repo: Repository, options: Options, remote: str, branch: str) -> list[str]:
    refspecs = [word for word in options.operands[1:] if word != "tag"]
    if options.has("--mirror") or repo.ask("config", "--bool", f"remote.{remote}.mirror") == "true":
        return ["refs/*"]
    refspecs += ["refs/heads/*"] * options.has("--all", "--branches")
    refspecs += ["refs/tags/*"] * options.has("--tags")
    refspecs = refspecs or (repo.ask("config", "--get-all", f"remote.{remote}.push") or "").split()
    if refspecs:
        return refspecs
    mode = repo.ask("config", "push.default")
    if mode == "matching":
        return [":"]
    upstream = repo.ask("config", f"branch.{branch}.merge") if mode == "upstream" else None
    return [f"HEAD:{upstream or ''}"]


def _push(repo: Repository, remote: str, source: str, target: str) -> Push:
    local_id = repo.resolve(source, "object")
    if not local_id:
        raise EvalgitError(f"cannot verify: {source} is not in this repository")
    local_ref = repo.ask("rev-parse", "--verify", "--symbolic-full-name", source) or source
    target = target or local_ref
    if not target.startswith("refs/"):
        target = f"refs/{'tags' if local_ref.startswith('refs/tags/') else 'heads'}/{target}"
    known = repo.resolve(f"refs/remotes/{remote}/{target.removeprefix('refs/heads/')}")
    return Push(local_ref, local_id, target, known or "0")
