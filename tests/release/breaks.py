"""What the last release promised and this one breaks, each with words from its upgrade step in CHANGELOG.md."""

# A name as in names.json, `name(parameter)`, or `command --flag`.
BREAKS = {
    "train --game": "`--game`",
    "Definition.option_help": "`option_help`",
    "Definition.free_options": "`free_options`",
    "Run.learner": "`Run.learner`",
    "Solved": "`Solved`",
    "TablebasePlan.solve": "`TablebasePlan`",
}

# What the manual stated of behaviour.
CHANGES = {
    "a truncated game scores 0 for all": "truncated",
    "a match has no opening unless one is given": "`opening=0`",
    "the JSON of arena has a cross_table": "cross_table",
    "a vector environment replaces a game in the same step": "autoreset_mode",
    "OpenSpiel's tensor is the game's own observation": "`show_seat=False`",
    "exploitability takes any policy to be deterministic": "exploitability",
    "perfect plays on where it has proven nothing": "`perfect`",
    "a user's own network learns by playouts": "playouts",
    "a move may be read from anywhere in a reply": "Answer:",
    "an output replaces any file": "its own kind",
}

# For a program of the manual that must change: its page, the old text, the new text, and the words in CHANGELOG.md.
UPGRADES: list[tuple[str, str, str, str]] = []
