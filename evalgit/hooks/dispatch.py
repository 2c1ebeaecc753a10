"""What each hook runs. A module is imported only when its hook is called."""

from importlib import import_module

from evalgit.errors import EvalgitError

# hook -> the module in this package whose `main(arguments)` gives the exit code
HOOKS = {
    "pre-commit": "pre_commit",
    "commit-msg": "commit_msg",
    "pre-push": "pre_push",
    "guard": "guard",
    "edited": "edited",
}


def run_hook(name: str, arguments: list[str]) -> int:
    if name not in HOOKS:
        raise EvalgitError(f"there is no hook `{name}`; the hooks are {', '.join(HOOKS)}")
    code: int = import_module(f"evalgit.hooks.{HOOKS[name]}").main(arguments)
    return code
