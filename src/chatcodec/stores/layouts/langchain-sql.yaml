format: 1
backend: sql
summary: LangChain's SQLChatMessageHistory, and langchain-community's PostgresChatMessageHistory
dialect: langchain-py@stored
message_keys: [type, data]
default_for: [langchain-py, langchain-functions]
table: message_store
key: session_id
order: id
message: message
columns: {id: serial, session_id: text, message: text}
