format: 1
backend: files
summary: A map or array of conversations, or a store's exported rows (read only)
shape: export
