"""The checks that the table of check kinds names, each a function of one `Submission`."""
