format: 1
backend: redis
summary: LangChain4j's RedisChatMemoryStore, with RedisJSON values
dialect: langchain4j
message_keys: [type]
default_for: [langchain4j]
value: json
limits: {strict_json: true}
