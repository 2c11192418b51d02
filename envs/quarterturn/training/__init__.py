"""What `selfplay_ppo.py` and `alphazero.py` share."""
