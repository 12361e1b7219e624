format: 1
backend: mongodb
summary: langchain-mongodb's MongoDBChatMessageHistory
dialect: langchain-py@stored
message_keys: [type, data]
default_for: [langchain-py]
database: chat_history
collection: message_store
unit: message
key: SessionId
payload: History
limits: {max_bytes: 16000000}
