"""Pictures as lists of plain shapes, and the forms that they can be shown in."""
