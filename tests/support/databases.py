"""Tables made and read with plain SQL, so that no test checks chatcodec's stores with themselves."""

import json
from pathlib import Path

import sqlalchemy as sa

DRIVERS = {"postgresql": "postgresql+psycopg", "mysql": "mysql+pymysql"}
SERIAL = {
    "sqlite": "INTEGER PRIMARY KEY",
    "postgresql": "SERIAL PRIMARY KEY",
    "mysql": "INTEGER PRIMARY KEY AUTO_INCREMENT",
}


def stored(kind, content, **fields):
    """A message as LangChain's `messages_to_dict` writes it."""
    return {"type": kind, "data": {"content": content, **fields}}


def turns(*texts):
    """LangChain messages: text that starts with "S" is a system message, with "a" the assistant's."""
    return [stored({"S": "system", "a": "ai"}.get(text[0], "human"), text) for text in texts]


def java_turns(*texts):
    """The same as LangChain4j writes them."""
    return [
        {"text": text, "type": {"S": "SYSTEM", "a": "AI"}[text[0]]}
        if text[0] in "Sa"
        else {"contents": [{"text": text, "type": "TEXT"}], "type": "USER"}
        for text in texts
    ]


def text_of(message):
    if "data" in message:
        return message["data"]["content"]
    return message["contents"][0]["text"] if "contents" in message else message.get("text")


class Db:
    def __init__(self, location):
        self.location = str(location)
        url = sa.make_url(f"sqlite:///{location}" if isinstance(location, Path) else location)
        self.kind = url.drivername
        url = url.set(drivername=DRIVERS.get(self.kind, self.kind))
        self.engine = sa.create_engine(url, poolclass=sa.NullPool)

    def __fspath__(self):
        return self.location

    __str__ = __fspath__

    def sql(self, statement, parameters=None):
        with self.engine.begin() as connection:
            statement = statement.replace("$SERIAL", SERIAL[self.kind])
            result = connection.execute(sa.text(statement), parameters)
            return [tuple(row) for row in result] if result.returns_rows else None

    def refuse(self, table, condition):
        """Add a trigger that refuses each new row that meets the condition."""
        trigger = f"CREATE TRIGGER refusal BEFORE INSERT ON {table} FOR EACH ROW"
        if self.kind == "sqlite":
            self.sql(f"{trigger} WHEN {condition} BEGIN SELECT RAISE(ABORT, 'no'); END")
        elif self.kind == "mysql":
            self.sql(f"{trigger} IF {condition} THEN SIGNAL SQLSTATE '45000'; END IF")
        else:
            self.sql("CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'no'; END$$")
            self.sql(f"{trigger} WHEN ({condition}) EXECUTE FUNCTION refuse()")

    def tables(self):
        return sorted(sa.inspect(self.engine).get_table_names())

    def add_rows(self, conversations, table="message_store"):
        """Append to LangChain's table, which has no index, with the conversations interleaved."""
        self.sql(f"CREATE TABLE IF NOT EXISTS {table} (id $SERIAL, session_id TEXT, message TEXT)")
        rows = [
            (at, {"key": key, "message": message if isinstance(message, str) else json.dumps(message)})
            for key, messages in conversations.items()
            for at, message in enumerate(messages)
        ]
        if rows:
            insert = f"INSERT INTO {table} (session_id, message) VALUES (:key, :message)"
            self.sql(insert, [row for _, row in sorted(rows, key=lambda row: row[0])])
        return self

    def rows(self, table="message_store", column="message"):
        conversations = {}
        for key, message in self.sql(f"SELECT session_id, {column} FROM {table} ORDER BY id"):
            parsed = json.loads(message) if isinstance(message, str) else message
            conversations.setdefault(str(key), []).append(parsed)
        return conversations

    def set_memory(self, conversations):
        """Replace conversations in LangChain4j's table, as its store does."""
        self.sql("CREATE TABLE IF NOT EXISTS chat_memory (memory_id VARCHAR(255) PRIMARY KEY, content TEXT)")
        for key, messages in conversations.items():
            content = messages if isinstance(messages, str) else json.dumps(messages)
            self.sql("DELETE FROM chat_memory WHERE memory_id = :key", {"key": key})
            self.sql("INSERT INTO chat_memory VALUES (:key, :content)", {"key": key, "content": content})
        return self

    def memory(self):
        return {key: json.loads(text) for key, text in self.sql("SELECT memory_id, content FROM chat_memory")}


def texts(conversations):
    return {key: list(map(text_of, messages)) for key, messages in conversations.items()}


def counts(report):
    assert report.read == report.written + report.unchanged + report.rejected
    return report.written, report.unchanged, report.rejected
