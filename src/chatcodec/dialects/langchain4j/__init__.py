"""LangChain4j: what ChatMessageSerializer writes, and the flat file store."""
