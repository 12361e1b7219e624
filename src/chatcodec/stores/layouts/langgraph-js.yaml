format: 1
backend: langgraph
summary: LangGraph.js's SqliteSaver and PostgresSaver
dialect: langchain-js@constructor
language: javascript
channel: messages
