"""The built-in prompt dictionaries, installed as `lap_prompts`."""
