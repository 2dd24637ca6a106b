"""Read CST exports; write CST macros."""
