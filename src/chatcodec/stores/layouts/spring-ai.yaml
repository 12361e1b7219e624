format: 1
backend: sql
summary: JdbcChatMemoryRepository of Spring AI 2
table: SPRING_AI_CHAT_MEMORY
key: conversation_id
order: sequence_id
role: type
text: content
roles: {SYSTEM: system, USER: user, ASSISTANT: assistant}
columns: {conversation_id: varchar(36), content: text, type: varchar(10), timestamp: clock, sequence_id: integer}
limits: {max_id_length: 36}
