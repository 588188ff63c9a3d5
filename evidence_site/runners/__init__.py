"""Start test tools such as pytest or Jest, and read their reports to learn which tests really passed."""
