"""Readers and writers. Each dialect decodes into the model and encodes out of it, never into another."""
