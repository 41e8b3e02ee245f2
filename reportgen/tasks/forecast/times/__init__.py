"""Places the values of each series in time: on which clock and calendar, and at which step."""
