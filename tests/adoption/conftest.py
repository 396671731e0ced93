import pytest

from support.installation import Installation


@pytest.fixture(scope="package")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installation"))
