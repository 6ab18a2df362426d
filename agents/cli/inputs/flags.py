"""Flags that several commands share."""

import contextlib
import functools
import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from gridworld_env.jit import announcing

from ..outputs import terminal

Command = Callable[..., None]

OUTPUT = "Output"


def text(description: str, metavar: str, *names: str, panel: str | None = None) -> Any:
    """An option that takes a value."""
    return typer.Option(*names, help=description, metavar=metavar, rich_help_panel=panel)


def switch(description: str, name: str, panel: str | None = None) -> Any:
    """An option that takes none."""
    return typer.Option(name, help=description, rich_help_panel=panel)


def count(description: str, panel: str | None = None) -> Any:
    """An option that takes a whole number, as 50000, 50,000 or 5e4."""
    return typer.Option(help=description, metavar="N", parser=_count, rich_help_panel=panel)


def _count(typed: object) -> int:
    digits = re.sub(r"(?<=\d),(?=\d{3}\b)", "", str(typed))
    with contextlib.suppress(ValueError):
        number = int(digits) if digits.isdigit() else float(digits)
        if number >= 0 and number % 1 == 0:
            return int(number)
    raise typer.BadParameter(f"{typed!r} is not a whole number of 0 or more")


AsJson = Annotated[bool, switch("Print strict JSON and nothing else.", "--json", OUTPUT)]
InFull = Annotated[bool, switch("Print large tables in full.", "--all", OUTPUT)]
Plot = Annotated[Path | None, text("Save the figure: .png, .svg or .pdf.", "FILE", panel=OUTPUT)]
PlotOrFilm = Annotated[
    Path | None,
    text("Save a figure (.png, .svg, .pdf) or an animation (.gif, .html).", "FILE", panel=OUTPUT),
]
Seed = Annotated[int | None, count("Fixes all that is random; 0 by default.")]


def refuse_with(reason: str, flags: Mapping[str, object]) -> None:
    """Refuse any of these flags that was given, since it would have no effect."""
    for flag, value in flags.items():
        if value is not None and value is not False:
            raise ValueError(f"{flag} does not go with {reason}")


def taking(**builders: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the flags of each builder, and pass it the builder's result by that name."""

    def decorate(command: Command) -> Command:
        flags = {name: inspect.signature(build).parameters for name, build in builders.items()}
        own = [p for p in inspect.signature(command).parameters.values() if p.name not in builders]
        shared = [parameter for group in flags.values() for parameter in group.values()]
        in_order = sorted(own + shared, key=lambda p: p.kind)  # Keyword-only ones come last.
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in in_order]

        @functools.wraps(command)
        def run(**given: Any) -> None:
            with announcing(terminal.compiling):
                for name, build in builders.items():
                    given[name] = build(**{flag: given.pop(flag) for flag in flags[name]})
                command(**given)

        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorate
