format: 1
backend: mongodb
summary: LangChain4j's MongoDbChatMemoryStore, and Quarkus's MongoDB store
dialect: langchain4j
message_keys: [type]
default_for: [langchain4j]
database: langchain4j
collection: chat_memory
unit: conversation
key: _id
payload: messages
updated: updatedAt
limits: {max_bytes: 16000000}
