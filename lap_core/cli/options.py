"""Options that several commands share."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

Command = Callable[..., None]

WorkspaceDir = Annotated[
    Path | None,
    Option("--workspace", envvar="LAP_WORKSPACE", metavar="DIR", help="The workspace folder."),
]
AsJson = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
DatasetName = Annotated[str, Option("--dataset", metavar="NAME", help="The dataset's name.")]
PromptsFile = Annotated[
    str | None,
    Option(
        "--prompts", metavar="FILE", help="A YAML or text dictionary, or a built-in one's name."
    ),
]
ModelName = Annotated[str | None, Option("--model", metavar="NAME", help="A trained model.")]
EncoderName = Annotated[
    str | None,
    Option("--encoder", metavar="NAME", help="A CLIP-like model, by name or folder (LAP_ENCODER)."),
]
Device = Annotated[str, Option(envvar="LAP_DEVICE", help="auto, cpu, cuda, cuda:N or mps.")]
Precision = Annotated[str, Option(envvar="LAP_PRECISION", help="auto, int8, bf16, fp16 or fp32.")]
EverySnippet = Annotated[
    bool, Option("--every-snippet", help="Embed one whole frame in 16, as the paper does.")
]
Cluster = Annotated[
    str | None,
    Option(envvar="LAP_CLUSTER", metavar="ADDRESS", help="A Ray cluster to work on, as HOST:PORT."),
]


def group(name: str, build: Callable[..., object]) -> Callable[[Command], Command]:
    """Gives a command the options of `build`, and what that returns as its parameter `name`."""
    # The built value's type is imported only for type checkers, so that help is instant.
    signature = partial(inspect.signature, annotation_format=Format.FORWARDREF)
    members = signature(build).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def expanded(**given: Any) -> None:
            built = build(**{member: given.pop(member) for member in members})
            command(**given, **{name: built})

        parameters = [
            each.replace(kind=each.KEYWORD_ONLY)
            for own in signature(command).parameters.values()
            for each in (members.values() if own.name == name else [own])
        ]
        vars(expanded)["__signature__"] = inspect.Signature(parameters)
        expanded.__annotations__ = {each.name: each.annotation for each in parameters}
        return expanded

    return decorate
