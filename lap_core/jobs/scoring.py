"""The worker's standing duty: whenever anything is written, it scores what no longer holds."""

import logging
import time

from lap_core.errors import LapError
from lap_core.scoring.writing import write_events
from lap_core.workspace import Workspace
from lap_core.workspace.models import list_models
from lap_core.workspace.videos import list_datasets

_POLL_S = 0.05
_RETRY_S = 30  # a fault such as an unplugged disk passes without a trace in the catalogue
_logger = logging.getLogger(__name__)


def keep_scoring(workspace: Workspace, *, one_class: bool) -> None:
    """Never returns. One-class models read footage, so their datasets get a thread of their own."""
    seen, retried = None, -float("inf")
    while True:
        retries = time.monotonic() - retried > _RETRY_S
        if (revision := workspace.revision()) == seen and not retries:
            time.sleep(_POLL_S)
            continue
        seen, retried = revision, time.monotonic() if retries else retried
        try:
            slow = {model.id for model in list_models(workspace) if model.is_one_class}
            own = [d.id for d in list_datasets(workspace) if (d.model_id in slow) == one_class]
            write_events(workspace, own, retries_faults=retries)
        except (LapError, OSError) as error:
            _logger.warning("Scoring will be tried again: %s", error)
        except Exception:
            _logger.exception("Scoring failed, and will be tried again")
