"""The HTML report. Its template, style sheet and scripts lie here, and are inlined into one page."""
