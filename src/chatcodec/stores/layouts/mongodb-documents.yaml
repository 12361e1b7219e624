format: 1
backend: mongodb
summary: A document per conversation, in any dialect
default_for: ["*"]
collection: conversations
unit: conversation
key: _id
payload: conversation
limits: {max_bytes: 16000000}
