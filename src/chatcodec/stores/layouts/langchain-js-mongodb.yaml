format: 1
backend: mongodb
summary: LangChain.js's MongoDBChatMessageHistory
dialect: langchain-js@stored
message_keys: [type, data]
default_for: [langchain-js]
collection: memory
unit: conversation
key: sessionId
payload: messages
as_text: false
limits: {max_bytes: 16000000}
