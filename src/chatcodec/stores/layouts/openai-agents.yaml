format: 1
backend: sql
summary: SQLiteSession of the OpenAI Agents SDK
dialect: openai-responses@items
default_for: [openai-responses]
table: agent_messages
key: session_id
order: id
message: message_data
columns: {id: serial, session_id: text, message_data: text, created_at: timestamp}
parent:
  table: agent_sessions
  key: session_id
  columns: {created_at: timestamp, updated_at: timestamp}
