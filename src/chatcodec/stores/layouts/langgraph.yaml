format: 1
backend: langgraph
summary: LangGraph's SqliteSaver and PostgresSaver
dialect: langchain-py@stored
language: python
channel: messages
