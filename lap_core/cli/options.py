"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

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
    bool, Option("--every-snippet", help="Embed the picture even while it stands still.")
]
