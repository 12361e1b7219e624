format: 1
backend: sql
summary: JdbcChatMemoryRepository of Spring AI 1, whose timestamps only count the messages
table: SPRING_AI_CHAT_MEMORY
key: conversation_id
order: timestamp
role: type
text: content
roles: {SYSTEM: system, USER: user, ASSISTANT: assistant}
columns: {conversation_id: varchar(36), content: text, type: varchar(10), timestamp: clock}
limits: {max_id_length: 36}
