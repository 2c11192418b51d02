"""Games in words, for language models: rules and prompts to send, a reader for replies, an agent, and training data."""

from quarterturn.text.practice import problems, reward
from quarterturn.text.reading import read
from quarterturn.text.text_agent import TextAgent, agent
from quarterturn.text.wording import prompt, rules

__all__ = ["TextAgent", "agent", "problems", "prompt", "read", "reward", "rules"]
