"""What only PostgreSQL and MariaDB do."""

import pytest

from chatcodec import migrate
from chatcodec.model.errors import ChatcodecError, UsageError
from chatcodec.stores.address import parse_address
from chatcodec.stores.base import StoreError
from chatcodec.stores.sql.engine import Database
from tests.support.databases import Db, counts, java_turns, texts, turns
from tests.support.servers import PASSWORD

pytestmark = pytest.mark.live


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return Db(request.getfixturevalue(f"{request.param}_url"))


def causes(report):
    return {item.id: item.cause for item in report.rejections}


def test_the_source_connection_cannot_write(server):
    server.add_rows({"s": turns("u1")})
    database = Database(parse_address(server), writable=False)
    with pytest.raises(StoreError, match=r"(?i)read.only"), database.reading() as connection:
        connection.exec_driver_sql("DELETE FROM message_store")
    database.close()


def test_the_same_table_is_known_under_another_spelling_of_its_address(server):
    server.add_rows({"s": turns("u1")})
    other = (
        str(server).replace("postgresql:", "postgres:").replace("mysql:", "mariadb:") + "?connect_timeout=9"
    )
    with pytest.raises(UsageError, match="overlap"):
        migrate(server, other, "langchain-py")


@pytest.mark.parametrize("password", [f"{PASSWORD}-wrong", f"x@{PASSWORD}"])
def test_a_failed_login_shows_no_password(server, target, password):
    with pytest.raises(ChatcodecError) as caught:
        migrate(str(server).replace(PASSWORD, password), target, "openai")
    assert PASSWORD not in str(caught.value)
    assert "\n" not in str(caught.value)


def test_langchain_postgres_takes_only_uuids_and_strict_json(postgres_url, source):
    nan = '{"type": "ai", "data": {"content": "a", "additional_kwargs": {"score": NaN}}}'
    source.add_rows(
        {"plain": turns("u \\u0000 NaN"), "nul": turns("u\0"), "half": turns("u\ud83d"), "nan": [nan]}
    )
    assert set(causes(migrate(source, postgres_url, "langchain-py")).values()) == {"id"}
    dry = migrate(source, postgres_url, "langchain-py", map_ids=True, dry_run=True)
    assert Db(postgres_url).tables() == []
    real = migrate(source, postgres_url, "langchain-py", map_ids=True)
    assert causes(dry) == causes(real) == dict.fromkeys(["nul", "half", "nan"], "limit")
    assert list(texts(Db(postgres_url).rows("chat_history")).values()) == [["u \\u0000 NaN"]]


def test_a_table_in_another_schema(postgres_url):
    db = Db(postgres_url).add_rows({"s": turns("u1")})
    db.sql("CREATE SCHEMA archive")
    options = {"source_name": "message_store", "target_name": "archive.message_store"}
    assert counts(migrate(db, db, "langchain-py", target_layout="langchain-sql", **options)) == (1, 0, 0)
    assert counts(migrate(db, db, "langchain-py", **options)) == (0, 1, 0)
    with pytest.raises(UsageError, match="overlap"):
        migrate(db, db, "langchain-py", target_name="public.message_store")


def test_keys_that_ignore_case_collide(mariadb_url, source):
    db = Db(mariadb_url).set_memory({"Bob": java_turns("u1")})
    source.add_rows({name: turns("u1", f"a {name}") for name in ("ana", "Ana", "aná", "ana ", "bob")})
    collisions = dict.fromkeys(["Ana", "aná", "ana ", "bob"], "id")
    assert causes(migrate(source, db, "langchain4j", dry_run=True)) == collisions
    assert causes(migrate(source, db, "langchain4j")) == collisions
    assert counts(migrate(source, db, "langchain4j", map_ids=True)) == (4, 1, 0)
    assert counts(migrate(source, db, "langchain4j", map_ids=True)) == (0, 5, 0)
    assert texts(db.memory())["Bob"] == ["u1"]


@pytest.mark.parametrize("indexed", [False, True])
def test_rows_under_keys_that_ignore_case_are_never_mixed(mariadb_url, source, target, indexed):
    db = Db(mariadb_url).add_rows({"Bob": turns("u1"), "BOB": turns("u2")})
    if indexed:
        db.sql("CREATE INDEX by_session ON message_store (session_id(50))")
    assert causes(migrate(source.add_rows({"bob": turns("u3")}), db, "langchain-py")) == {"bob": "id"}
    migrate(db, target, "langchain-py")
    assert texts(target.rows()) == {"Bob": ["u1"], "BOB": ["u2"]}


def test_a_short_text_column_is_a_limit(mariadb_url, source):
    source.add_rows({"long": turns("u" * 70_000), "short": turns("u1")})
    assert causes(migrate(source, Db(mariadb_url).set_memory({}), "langchain4j", dry_run=True)) == {
        "long": "limit"
    }
