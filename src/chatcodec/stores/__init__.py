"""Places that hold many conversations. They move JSON text and know no message format."""
