"""Cases from the files of spreadsheets and other tools: one reader for each format."""
