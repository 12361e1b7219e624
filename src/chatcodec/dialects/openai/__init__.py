"""OpenAI Chat Completions, with tool calls or legacy function calls."""
