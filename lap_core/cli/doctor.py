"""The command that checks a workspace and this machine."""

from dataclasses import asdict
from typing import Annotated

from typer import Option

import lap_core
from lap_core.cli import options
from lap_core.cli.terminal import TerminalProgress, finish, print_json, print_table, say


def doctor(
    repair: Annotated[
        bool, Option("--repair", help="Rebuild damaged arrays from their footage.")
    ] = False,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Find moved footage and damaged files, and show the device and models in use."""
    opened, compute = lap_core.Workspace(workspace), lap_core.Compute(device, precision)
    with TerminalProgress() as progress:
        checkup = lap_core.doctor(opened, repair=repair, compute=compute, progress=progress)
    if as_json:
        print_json(asdict(checkup))
    else:
        skimmed = f", of which {checkup.skimmed_videos:,} skimmed" if checkup.skimmed_videos else ""
        facts = [
            ("Workspace", f"{checkup.workspace} (format {checkup.format})"),
            ("Free disk", f"{checkup.free_gb:,} GB"),
            ("Videos", f"{checkup.videos:,}{skimmed}"),
            ("Device", checkup.device),
            ("Precision", checkup.precision or "chosen when the encoder is on this machine"),
            *(
                (each.role.capitalize(), f"{each.name} ({each.revision or 'not on this machine'})")
                for each in checkup.models
            ),
        ]
        print_table(("LAP Studio", checkup.version), facts)
        if not checkup.findings:
            say("No problems found.")
    finish([f"{each.subject}: {each.message}" for each in checkup.findings])
