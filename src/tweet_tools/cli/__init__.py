"""What the commands share: options, safe output, one-line errors; and `average-degree` in full."""
