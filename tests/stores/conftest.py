import pytest

from chatcodec.stores.base import CHANGED, Write
from chatcodec.stores.opening import open_target


@pytest.fixture
def refuses_stale_writes():
    """Checks that a store writes neither over a conversation that is new to it nor over a changed one."""

    def check(location, layout, first, second):
        def write(store, base, items):
            old = [base.data[1:-1]] if base else []
            refused = store.write([Write("a", b"[%b]" % b",".join([*old, *items]), items, base)])
            store.finish()
            return refused

        with open_target(location, None, layout) as store:
            assert write(store, None, [first]) == {}
            [stale] = store.fetch(["a"])
            assert write(store, None, [second]) == {"a": CHANGED}
            assert write(store, stale, [second]) == {}
            [current] = store.fetch(["a"])
            assert write(store, stale, [first]) == {"a": CHANGED}
            assert [record.data for record in store.fetch(["a"])] == [current.data]
            assert current.data != stale.data

    return check


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.live)])
def checkpoints(request, tmp_path):
    """The address of an empty database for LangGraph's saver."""
    if request.param == "sqlite":
        return str(tmp_path / "checkpoints.db")
    return request.getfixturevalue("postgres_url")
