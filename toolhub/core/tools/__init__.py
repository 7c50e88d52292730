"""What a tool is: its definition, options, function and results."""
