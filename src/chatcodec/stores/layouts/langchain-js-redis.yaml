format: 1
backend: redis
summary: LangChain.js's RedisChatMessageHistory
dialect: langchain-js@stored
message_keys: [type, data]
default_for: [langchain-js]
value: list
