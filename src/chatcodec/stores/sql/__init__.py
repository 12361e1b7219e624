"""Conversations in the tables of SQLite, PostgreSQL and MySQL or MariaDB."""
