"""What each hook runs. A module is imported only when its hook is called."""

from importlib import import_module

from evalgit.errors import FINE, EvalgitError

# hook -> the module in this package whose `main(arguments)` gives the exit code
HOOKS = {
    "pre-commit": "pre_commit",
    "commit-msg": "commit_msg",
    "pre-push": "pre_push",
    "guard": "guard",
    "edited": "edited",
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
        code: int = import_module(f"evalgit.hooks.{HOOKS[name]}").main(arguments)
    except Exception as error:
        if name not in _GIVING_WAY:
            raise
        from evalgit.crash import explain
        from evalgit.terminal import excerpt, warn

        warn(f"evalgit: {_GIVING_WAY[name]}: {excerpt(explain(error), 500)}")
        return FINE
    return code
