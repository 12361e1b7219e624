"""Stores on disk: a folder, one conversation's file, JSON Lines, LangChain.js's history.json, an export."""
