format: 1
backend: sql
summary: A row per conversation, in any dialect
default_for: ["*"]
table: conversations
key: id
messages: messages
