"""What the last release promised and this one breaks, each with words from its upgrade step in CHANGELOG.md."""

# A name as in names.json, `name(parameter)`, or `command --flag`. A class's name covers its members.
BREAKS = {
    "train --game": "`--game`",
    "Definition.option_help": "`option_help`",
    "Definition.free_options": "`free_options`",
    "Run.learner": "`Run.learner`",
    "Solved": "`Solved`",
    "TablebasePlan.solve": "`TablebasePlan`",
}

# For a program of the manual that must change: its page, the old text, the new text, and the words in CHANGELOG.md.
UPGRADES: list[tuple[str, str, str, str]] = []
