"""Where a ToolManager keeps its settings: in the database for everyone, or in memory for one agent."""
