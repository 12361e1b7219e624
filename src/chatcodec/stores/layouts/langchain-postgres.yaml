format: 1
backend: sql
summary: PostgresChatMessageHistory of langchain-postgres
dialect: langchain-py@stored
message_keys: [type, data]
default_for: [langchain-py on postgresql]
# The class has no default table; this name is for a new one.
table: chat_history
key: session_id
order: id
message: message
columns: {id: serial, session_id: uuid, message: json, created_at: timestamp}
