import pytest

from tests.support.databases import Db


@pytest.fixture
def source(tmp_path):
    return Db(tmp_path / "source.db")


@pytest.fixture
def target(tmp_path):
    return Db(tmp_path / "target.db")


@pytest.fixture(
    params=[
        "sqlite",
        pytest.param("postgres", marks=pytest.mark.live),
        pytest.param("mariadb", marks=pytest.mark.live),
    ]
)
def db(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return Db(tmp_path / "chats.db")
    return Db(request.getfixturevalue(f"{request.param}_url"))
