"""From ranked pages to an answer: which sentences hold it, which is current, and how sure that is."""

# What is printed. The picker plans by these, and `render` keeps to them.
NO_ANSWER = "The wiki probably does not have this."
SHOWN, SHOWN_IF_UNSURE, NOTES_SHOWN = 5, 3, 2
ANSWER_BYTES = 2000  # for the first five hits
TITLE_BYTES, HEADING_BYTES, SUMMARY_BYTES, NOTE_BYTES = 70, 32, 300, 240
