format: 1
backend: files
summary: JSON Lines with a conversation a line, in any dialect
default_for: ["*"]
shape: lines
