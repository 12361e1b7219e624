format: 1
backend: files
summary: A folder with a file per conversation, in any dialect
default_for: ["*"]
shape: folder
suffix: .json
