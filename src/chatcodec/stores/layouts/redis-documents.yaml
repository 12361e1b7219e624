format: 1
backend: redis
summary: A string per conversation, in any dialect
default_for: ["*"]
value: string
prefix: "conversation:"
