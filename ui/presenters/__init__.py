"""The words and tables that the window, the command line, the agents and the exports share."""
