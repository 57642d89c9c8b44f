//! A proxy for MCP servers on standard input and output.
