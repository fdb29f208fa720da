import shutil

import pytest


@pytest.fixture
def lists(shared, tmp_path):
    """Copies benchmarks' real lists and truth into one folder, for a test to add files to."""

    def copy(*names):
        root = tmp_path / names[0]
        for name in names:
            source = shared / "data/formats" / name
            for file in filter(lambda path: path.is_file(), source.rglob("*")):
                (target := root / file.relative_to(source)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                shutil.copyfile(file, target)
        return root

    return copy
