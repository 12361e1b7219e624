"""Real database servers for the live tests, each on a free loopback port and in a temporary folder.

`.ci/install-servers` installs the programs. The fixtures at the end give each test an empty database.
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from uuid import uuid4

import pytest

HOST = "127.0.0.1"
TOOLS = Path(os.environ.get("CHATCODEC_STORE_TOOLS", "/opt/chatcodec-stores"))
USER = "chatcodec"
# Tests look for this text in output that must not hold it.
PASSWORD = "s3cret-pa55word"
START_SECONDS = 90
# PostgreSQL and MariaDB refuse to run as root.
ACCOUNT = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not found:
        pytest.fail(f"{name} is missing; run .ci/install-servers")
    return found


class Server:
    """One server process. Its port and its data outlive a restart."""

    stop_signal = signal.SIGTERM
    discard_signal = signal.SIGKILL

    def __init__(self, folder):
        self.folder = folder
        self.data = folder / "data"
        self.port = free_port()
        self.process = None

    def prepare(self):
        self.run("mkdir", self.data)

    def run(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **ACCOUNT)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=output, stderr=subprocess.STDOUT, **ACCOUNT
            )
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                return self.ping()
            except Exception as error:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"{type(self).__name__} did not start: {error}\n{log.read_text()[-2000:]}")
                time.sleep(0.05)

    def stop(self):
        """Shut down without waiting for clients, whose connections break."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(self.stop_signal)
            self.process.wait(START_SECONDS)

    def discard(self):
        """Stop without saving anything."""
        self.stop_signal = self.discard_signal
        self.stop()

    def restart(self):
        self.stop()
        self.start()


class Postgres(Server):
    stop_signal = signal.SIGINT
    discard_signal = signal.SIGQUIT

    def program(self, name):
        return program(name, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))

    def prepare(self):
        password = self.folder / "password"
        password.write_text(PASSWORD)
        password.chmod(0o644)
        options = ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        self.run(self.program("initdb"), self.data, f"--username={USER}", f"--pwfile={password}", *options)

    def command(self):
        return [self.program("postgres"), "-D", self.data, "-h", HOST, "-p", str(self.port), "-k", "", "-F"]

    def url(self, database):
        return f"postgresql://{USER}:{PASSWORD}@{HOST}:{self.port}/{database}"

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def ping(self):
        self.execute("SELECT 1")

    def new_database(self):
        name = f"test_{uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class MariaDB(Server):
    def prepare(self):
        self.run(program("mariadb-install-db"), "--no-defaults", f"--datadir={self.data}", "--skip-test-db")
        grants = self.folder / "grants.sql"
        grants.write_text(f"GRANT ALL ON *.* TO {USER}@'{HOST}' IDENTIFIED BY '{PASSWORD}';\n")
        grants.chmod(0o644)

    def command(self):
        return [
            program("mariadbd", "/usr/sbin"),
            "--no-defaults",
            f"--datadir={self.data}",
            f"--bind-address={HOST}",
            f"--port={self.port}",
            f"--socket={self.folder}/socket",
            f"--init-file={self.folder}/grants.sql",
            "--skip-name-resolve",
            # Debian's own settings: keys ignore case.
            "--character-set-server=utf8mb4",
            "--collation-server=utf8mb4_general_ci",
        ]

    def execute(self, statement):
        import pymysql

        with closing(pymysql.connect(host=HOST, port=self.port, user=USER, password=PASSWORD)) as connection:
            connection.query(statement)

    def ping(self):
        self.execute("DO 1")

    def new_database(self):
        name = f"test_{uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return f"mysql://{USER}:{PASSWORD}@{HOST}:{self.port}/{name}"


class Redis(Server):
    def command(self):
        return [
            program("redis-server"),
            *("--bind", HOST, "--port", str(self.port), "--requirepass", PASSWORD),
            *("--dir", self.data, "--appendonly", "yes", "--save", ""),
        ]

    def client(self):
        import redis

        return redis.Redis(HOST, self.port, password=PASSWORD, retry=None)

    def ping(self):
        with self.client() as client:
            client.dbsize()

    def new_database(self):
        """Database 0, with every database of this server emptied."""
        with self.client() as client:
            client.flushall()
        return f"redis://:{PASSWORD}@{HOST}:{self.port}/0"


class RedisWithJson(Redis):
    def command(self):
        return [*super().command(), "--loadmodule", program("rejson.so", TOOLS)]


class MongoDB(Server):
    def command(self):
        return [
            program("mongod", TOOLS / "mongodb/bin"),
            *("--dbpath", self.data, "--bind_ip", HOST, "--port", str(self.port)),
            *("--nounixsocket", "--quiet", "--wiredTigerCacheSizeGB", "0.25"),
        ]

    def ping(self):
        import pymongo

        with pymongo.MongoClient(HOST, self.port, serverSelectionTimeoutMS=500) as client:
            client.admin.command("ping")

    def new_database(self):
        return f"mongodb://{HOST}:{self.port}/test_{uuid4().hex}"


@contextmanager
def running(kind):
    # Not pytest's own temporary folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="chatcodec-server-") as folder:
        if ACCOUNT:
            shutil.chown(folder, ACCOUNT["user"])
        server = kind(Path(folder))
        try:
            server.prepare()
            server.start()
            yield server
        finally:
            server.discard()


def fixtures(name, kind):
    """`NAME_server`, started once when a test first asks, and `NAME_url`, an empty database on it."""

    @pytest.fixture(scope="session", name=f"{name}_server")
    def server():
        with running(kind) as started:
            yield started

    @pytest.fixture(name=f"{name}_url")
    def url(request):
        return request.getfixturevalue(f"{name}_server").new_database()

    return server, url


postgres_server, postgres_url = fixtures("postgres", Postgres)
mariadb_server, mariadb_url = fixtures("mariadb", MariaDB)
redis_server, redis_url = fixtures("redis", Redis)
redis_json_server, redis_json_url = fixtures("redis_json", RedisWithJson)
mongodb_server, mongodb_url = fixtures("mongodb", MongoDB)
