"""What each hook runs. A module is imported only when its hook is called."""

from importlib import import_module

from evalgit.base.errors import FINE, EvalgitError

# hook -> the module whose `main(arguments)` gives the exit code
HOOKS = {
    "pre-commit": "evalgit.gate.hooks.pre_commit",
    "commit-msg": "evalgit.gate.hooks.commit_msg",
    "pre-push": "evalgit.gate.hooks.pre_push",
    "guard": "evalgit.guard.hook",
    "edited": "evalgit.guard.after_edit.hook",
}
# These never stop anyone for a fault of evalgit's. hook -> what is said instead
_GIVING_WAY = {
    "commit-msg": "this commit gets no Eval trailer",
    "guard": "the guard did not check this call",
    "edited": "`hook edited` checked nothing",
}


def run_hook(name: str, arguments: list[str]) -> int:
    if name not in HOOKS:
        raise EvalgitError(f"there is no hook `{name}`; the hooks are {', '.join(HOOKS)}")
    try:
        code: int = import_module(HOOKS[name]).main(arguments)
    except Exception as error:
        if name not in _GIVING_WAY:
            raise
        from evalgit.base.crash import explain
        from evalgit.base.terminal import excerpt, warn

        warn(f"evalgit: {_GIVING_WAY[name]}: {excerpt(explain(error), 500)}")
        return FINE
    return code
