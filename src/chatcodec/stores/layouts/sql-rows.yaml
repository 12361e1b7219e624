format: 1
backend: sql
summary: A row per message, in any dialect
table: chat_messages
key: session_id
order: id
message: message
columns: {id: serial}
