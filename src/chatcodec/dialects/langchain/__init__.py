"""LangChain messages, as Python and JavaScript store them."""
