"""What an AI agent can do besides running a session: each under the user's ceiling."""
