format: 1
backend: redis
summary: langchain-community's RedisChatMessageHistory
dialect: langchain-py@stored
message_keys: [type, data]
default_for: [langchain-py]
value: list
prefix: "message_store:"
