import pytest
from reports import write


@pytest.fixture
def project(tmp_path):
    write(
        tmp_path / "project", {"a.in": "a\n", "b.in": "b\n", "extra.txt": "x\n", "my file": "x\n"}
    )
    return tmp_path / "project"
