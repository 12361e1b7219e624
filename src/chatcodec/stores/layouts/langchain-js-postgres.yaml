format: 1
backend: sql
summary: PostgresChatMessageHistory of LangChain.js
dialect: langchain-js@flat
message_keys: [type, content]
default_for: [langchain-js]
table: langchain_chat_histories
key: session_id
order: id
message: message
columns: {id: serial, session_id: varchar(255), message: json}
