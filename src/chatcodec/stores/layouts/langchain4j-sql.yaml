format: 1
backend: sql
summary: LangChain4j's SQLChatMemoryStore
dialect: langchain4j
message_keys: [type]
default_for: [langchain4j]
table: chat_memory
key: memory_id
messages: content
columns: {memory_id: varchar(255), content: text}
