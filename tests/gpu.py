"""The mark for tests that need a GPU."""

import pytest
import torch


def cuda(test):
    return pytest.mark.cuda(
        pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")(test)
    )
