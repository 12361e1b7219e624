format: 1
backend: redis
summary: LangChain4j's RedisChatMemoryStore with strings, and Quarkus's Redis store
dialect: langchain4j
message_keys: [type]
value: string
