format: 1
backend: files
summary: One conversation in one file, in any dialect
shape: single
