"""The files that `install` writes. Their one source is `hooks/`, at the top of the project."""

from importlib.resources import files


def template(name: str) -> str:
    return files("evalgit.setup").joinpath("templates", name).read_text(encoding="utf-8")
