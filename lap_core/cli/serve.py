"""Commands that open the app."""

from typing import Annotated

from typer import Option

import lap_core
from lap_core.cli import options

Host = Annotated[str, Option(envvar="LAP_HOST", help="The address to listen on.")]
Port = Annotated[
    int | None, Option(min=1, max=65535, help="By default 8501, or the next free one.")
]
Browser = Annotated[bool, Option(help="Open the link in a browser.")]


def ui(
    host: Host = "127.0.0.1",
    port: Port = None,
    browser: Browser = True,
    cluster: options.Cluster = None,
    workspace: options.WorkspaceDir = None,
) -> None:
    """Open the app."""
    from lap_core.cli.launcher import launch

    launch(lap_core.Workspace(workspace), host, port, open_browser=browser, cluster=cluster)


def demo(
    real: Annotated[
        bool, Option("--real", help="Download openly licensed real clips (65 MB) instead.")
    ] = False,
    host: Host = "127.0.0.1",
    port: Port = None,
    browser: Browser = True,
    workspace: options.WorkspaceDir = None,
) -> None:
    """Open the app on sample footage, in a workspace of its own."""
    from lap_core.cli.launcher import launch
    from lap_core.files import data_dir
    from lap_core.jobs.kinds import demo_job

    opened = lap_core.Workspace(workspace or data_dir() / "demo")
    demo_job(real=real).submit(opened, once=True)
    launch(opened, host, port, open_browser=browser, page="review")
