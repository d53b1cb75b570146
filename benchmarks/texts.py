"""The novels' upper-case lines in other forms."""

# A capital sigma is folded by its place in the word, which takes the tokenizer's slower path.
GREEK = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ΑΒΨΔΕΦΓΗΙΞΚΛΜΝΟΠϘΡΣΤΘΩϜΧΥΖ")
CYRILLIC = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "АБЦДЕФГХИЙКЛМНОПЯРСТУВШЖЫЗ")


def as_typed(line):
    return f"“{line.capitalize().replace(' and', ', and')}.”"
