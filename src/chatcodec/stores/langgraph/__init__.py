"""LangGraph's checkpoints in SQLite and PostgreSQL: read without LangGraph, written through its saver."""
