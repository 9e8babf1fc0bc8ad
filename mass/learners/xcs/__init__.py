"""ZCS and XCS, whose conditions are strings of 0, 1 and #, each with or without a register."""
