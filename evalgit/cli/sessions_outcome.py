"""How a pass of the judge over sessions ended."""

from collections.abc import Collection, Mapping

from evalgit.base.errors import CANNOT_VERIFY, FINE, INTERRUPTED
from evalgit.base.terminal import some, warn


def finish(
    errors: Mapping[str, str],
    not_asked: Collection[str],
    interrupted: bool,
    *,
    product: str,
    skipped: str,
) -> int:
    """Name the sessions that got no `product`, and give the exit code."""
    for name, fault in errors.items():
        warn(f"error: {name} has no {product}: {fault}", "red")
    if not_asked:
        cause = "it was interrupted" if interrupted else "--max-calls was reached"
        warn(f"{skipped}, because {cause}: {some(not_asked)}")
    if interrupted:
        return INTERRUPTED
    return CANNOT_VERIFY if errors or not_asked else FINE
