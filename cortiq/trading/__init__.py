"""Orders, positions and the account, and the rules by which they are filled."""
