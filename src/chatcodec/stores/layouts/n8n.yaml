format: 1
backend: sql
summary: n8n's Postgres Chat Memory
dialect: langchain-js@flat
message_keys: [type, content]
table: n8n_chat_histories
# Under any other name it is langchain-js-postgres.
any_table: false
key: session_id
order: id
message: message
columns: {id: serial, session_id: varchar(255), message: json}
