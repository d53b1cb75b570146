"""The novels' upper-case lines in other forms."""

GREEK = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ΑΒΨΔΕΦΓΗΙΞΚΛΜΝΟΠϘΡΣΤΘΩϜΧΥΖ")


def as_typed(line):
    return f"“{line.capitalize().replace(' and', ', and')}.”"
