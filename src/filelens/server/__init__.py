"""The MCP server: its transports, the HTTP guard and the web UI. Nothing else imports mcp."""
