"""One folder that holds the catalogue and the arrays."""

from lap_core.workspace.workspace import Workspace

__all__ = ["Workspace"]
