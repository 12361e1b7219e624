format: 1
backend: files
summary: LangChain.js's FileSystemChatMessageHistory (history.json)
dialect: langchain-js@stored
default_for: [langchain-js]
shape: users
