"""How a function of one options object becomes a job that takes each option as an argument."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from pointsure.core.errors import InputError
from pointsure.core.options import declared
from pointsure.core.threads import use_threads
from pointsure.jobs.common.settings_file import saving_settings, with_settings
from pointsure.jobs.options import JobOptions, Printing

Arguments = ParamSpec("Arguments")
AnyOptions = TypeVar("AnyOptions", bound=JobOptions)
Returned = TypeVar("Returned")


def job(
    kind: Callable[Arguments, AnyOptions],
) -> Callable[[Callable[[AnyOptions], Returned]], Callable[Arguments, Returned]]:
    """Give a job the signature of its options' class, for type checkers and for ``help`` alike."""
    options_type: Any = kind
    parameters = inspect.signature(kind).parameters.values()
    places = [each.name for each in parameters if each.kind is not each.KEYWORD_ONLY]

    def decorate(run: Callable[[AnyOptions], Returned]) -> Callable[Arguments, Returned]:
        @wraps(run)
        def call(*placed: Arguments.args, **named: Arguments.kwargs) -> Returned:
            given = dict(zip(places, placed, strict=False))
            if len(placed) > len(places) or given.keys() & named.keys():
                raise TypeError(
                    f"{run.__name__} takes {', '.join(places) or 'nothing'} by place, each once. "
                    "Give the other arguments by name."
                )
            if printing := named.keys() & declared(Printing):
                raise InputError(f"Only the command has {min(printing)}. Use the result instead.")
            return perform(run, options_type, with_settings(options_type, given | named))

        returns = inspect.signature(run).return_annotation
        bare = [each.replace(annotation=_bare_type(each.annotation)) for each in parameters]
        vars(call)["__signature__"] = inspect.Signature(bare, return_annotation=returns)
        call.__doc__ = f"{inspect.getdoc(run)}\n\n{_described(options_type)}"
        return call

    return decorate


def perform(
    run: Callable[[AnyOptions], Returned], kind: type[AnyOptions], arguments: Mapping[str, Any]
) -> Returned:
    """Check the arguments, and run the job. Python and the command both come through here."""
    options = kind.of({n: value for n, value in arguments.items() if n not in declared(Printing)})
    with use_threads(options.threads), saving_settings(options, arguments):
        return run(options)


def _bare_type(annotated: Any) -> Any:
    return getattr(annotated.__origin__, "__forward_arg__", annotated.__origin__)


def _described(kind: type[JobOptions]) -> str:
    lines = ["Arguments:"]
    for name, each in declared(kind).items():
        usual = f" The default is {each.option.usual}." if each.option.usual else ""
        text = f"{name}: {each.option.help}{usual}"
        lines += textwrap.wrap(text, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return "\n".join(lines)
